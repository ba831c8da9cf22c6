import gc
import subprocess
import sys

import numpy as np
import pytest
from oracle import noise
from storages import PINS

from engine.base.errors import DisposedError
from sentis import (
    ComputeTensorData,
    CPUTensorData,
    DataType,
    DynamicTensorShape,
    Tensor,
    TensorExtensions,
    TensorFloat,
    TensorShape,
    TextureTensorData,
)
from sentis.errors import InputError, TensorStateError


@pytest.mark.parametrize(
    ("given", "data_type", "returned"),
    [
        (np.float64, DataType.Float, np.float32),
        (np.float16, DataType.Float, np.float32),
        (np.int64, DataType.Int, np.int32),
        (np.int8, DataType.Int, np.int32),
        (bool, DataType.Int, np.int32),
        (np.int16, DataType.Short, np.int16),
        (np.uint8, DataType.Byte, np.uint8),
    ],
)
def test_an_array_decides_the_element_type(given, data_type, returned):
    array = np.array([[1, 0, 1], [0, 0, 1]], given).T
    with Tensor(array) as tensor:
        assert (tensor.dataType, tensor.shape, tensor.count) == (data_type, TensorShape(3, 2), 6)
        assert tensor.DownloadToArray().dtype == returned
        np.testing.assert_array_equal(np.asarray(tensor), array)


def test_a_tensor_shares_memory_with_neither_its_source_nor_its_downloads():
    array = np.ones(3, np.float32)
    with Tensor(array) as tensor:
        array[0] = tensor.DownloadToArray()[1] = 5
        assert tensor.DownloadToArray().tolist() == [1, 1, 1]


def test_unitys_constructors():
    shape = TensorShape(2, 2)
    with Tensor[float](shape) as zeros, Tensor[int](shape, range(9), 3) as part, Tensor[float](shape, None) as empty:
        assert isinstance(zeros, TensorFloat) and not zeros.DownloadToArray().any()
        assert (str(part), part[1, 0], part[3]) == ("Int(2, 2)", 5, 6)
        assert empty.dataOnBackend is None
        empty.Upload([1, 2, 3, 4])
        empty[0, 1] = 7
        assert empty.DownloadToArray().tolist() == [[1, 7], [3, 4]]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Tensor(np.array([2**31])), "2147483648 does not fit"),
        (lambda: Tensor(np.array([1e300])), "does not fit"),
        (lambda: Tensor[int](TensorShape(1), [0.5]), "0.5 does not fit"),
        (lambda: Tensor[float](TensorShape(2, 2), [1, 2, 3]), "needs 4 numbers, but got 3"),
        (lambda: Tensor(np.array(["a"])), "real numbers"),
        (lambda: Tensor(TensorShape(2)), r"Tensor\[float\]"),
        (lambda: Tensor[float]((1, 3)), "a shape or numbers"),
        (lambda: Tensor[float](TensorShape(2), [1, 2, 3], -2), "needs 2 numbers"),
        (lambda: CPUTensorData.Pin(np.ones(2)), "takes a Tensor"),
        (lambda: TensorShape(*[1] * 9), "at most 8"),
        (lambda: DynamicTensorShape(-1, 3).ToTensorShape(), "inputShapes"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int16, np.uint8])
def test_spans_and_native_arrays_are_flat(dtype):
    with Tensor[dtype].Zeros(TensorShape(2, 2)) as tensor:
        tensor[1, 0] = 3
        spans = [tensor.AsReadOnlyNativeArray(), tensor.ToReadOnlySpan(), tensor.ToReadOnlyNativeArray()]
        for flat in [*spans, tensor.DownloadToNativeArray()]:
            np.testing.assert_array_equal(flat, np.array([0, 0, 3, 0], dtype), strict=True)
        assert not any(span.flags.writeable for span in spans)
        tensor[0] = 1


def test_a_word_too_large_for_a_byte_tensor_is_not_wrapped():
    with Tensor(np.zeros(1, np.uint8)) as tensor:
        tensor.dataOnBackend.Upload([300])
        with pytest.raises(InputError, match="300 does not fit"):
            tensor.DownloadToArray()


def test_print_data_part(backend, capsys):
    with Tensor([[0.1, 2, 3]]) as tensor:
        PINS[backend](tensor)
        tensor.PrintDataPart(2, "scores")
        TensorExtensions.PrintDataPart(tensor, 9)
    assert capsys.readouterr().out == "scores Float(1, 3): [0.1, 2.0, ...]\nFloat(1, 3): [0.1, 2.0, 3.0]\n"


def test_shape_arithmetic():
    shape = TensorShape(1, 3, 8, 4)
    assert (str(shape), shape.rank, shape.length, shape[-1], shape.Length(1, 3)) == ("(1, 3, 8, 4)", 4, 96, 4, 24)
    assert shape.Squeeze().Unsqueeze(-1) == TensorShape(3, 8, 4, 1)
    assert shape.Reduce(2).Broadcast(TensorShape(5, 1)) == TensorShape(1, 3, 5, 4)
    assert (TensorShape().length, TensorShape(2, 0).HasZeroDims()) == (1, True)


@pytest.mark.parametrize("second", PINS, ids=str)
@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_pin_moves_between_any_two_storages(backend, second, dtype):
    values = (noise(2, 7, 3) * 2**28).astype(dtype)
    with Tensor(values) as tensor:
        old, new = PINS[backend](tensor), PINS[second](tensor)
        assert tensor.backendType == new.backendType == second
        np.testing.assert_array_equal(tensor.DownloadToArray(), values)
        np.testing.assert_array_equal(new.Download(5, dtype), values.ravel()[:5])
        if second == backend:
            assert old is new
        else:
            with pytest.raises(DisposedError):
                old.Download(1)


def test_upload_fills_the_start_of_any_storage(backend):
    with Tensor[float](TensorShape(1, 6), None) as tensor:
        PINS[backend](tensor)
        tensor.Upload(np.ones(6))
        tensor.dataOnBackend.Upload(range(9), 3)
        assert tensor.DownloadToArray().tolist() == [[0, 1, 2, 1, 1, 1]]


def test_the_compute_buffer_is_the_tensor_itself():
    tensor = Tensor[float](TensorShape(1, 5), None)
    buffer = ComputeTensorData.Pin(tensor, clearOnInit=True).buffer
    assert buffer.GetData().tolist() == [0] * 5
    buffer.SetData(np.arange(5.0))
    assert tensor.DownloadToArray().tolist() == [[0, 1, 2, 3, 4]]
    tensor.Dispose()
    assert not buffer.IsValid()


def test_textures_are_packed_as_unity_packs_them():
    with Tensor(np.arange(36.0).reshape(1, 6, 2, 3)) as tensor:
        packed = TextureTensorData.Pin(tensor, blockAxis=1)
        assert (packed.dimAxis, packed.dimAxisDiv4, packed.strideAxis, packed.widthShift) == (6, 2, 6, 2)
        assert (packed.blockedShape, packed.blockedAxisDiv4RemainderMask) == (TensorShape(1, 2, 2, 3), (1, 1, 0, 0))
        texels = packed.bufferAsTexture.GetPixelData()[::-1]
        assert (texels.shape, texels[0, 1, 2], texels[2, 3, 1]) == ((3, 4, 4), 13, 35)


@pytest.mark.parametrize(("texels", "size"), [(1, (1, 1)), (3, (2, 2)), (7, (2, 4)), (8, (4, 2)), (50176, (256, 196))])
def test_texture_sizes(texels, size):
    with TextureTensorData(DataType.Int, TensorShape(texels), -1) as data:
        assert (data.bufferAsTexture.width, data.bufferAsTexture.height) == size


def test_gpu_data_is_never_fetched_or_repacked_behind_the_callers_back():
    with Tensor(noise(2, 4)) as tensor:
        TextureTensorData.Pin(tensor, 1)
        with pytest.raises(TensorStateError, match="ReadbackAndClone"):
            tensor[0]
        with pytest.raises(TensorStateError, match="GPUPixel"):
            tensor.Reshape(TensorShape(8))
        tensor.CompleteOperationsAndDownload()
        tensor.Reshape(TensorShape(8))
        assert tensor[5] == noise(2, 4)[1, 1]


def test_a_leak_names_the_line_that_made_the_tensor():
    with pytest.warns(RuntimeWarning, match=r"Float\(3\) made here was never disposed") as caught:
        tensor, line = Tensor[float](TensorShape(3)), sys._getframe().f_lineno
        del tensor
        gc.collect()
    assert (caught[0].filename, caught[0].lineno) == (__file__, line)


def test_cpu_use_imports_neither_opengl_nor_pygame():
    script = """
import sys, numpy as np, onnx.parser, sentis
text = '<ir_version: 10, opset_import: ["": 21]> g (float[2] x) => (float[2] y) { y = Neg(x) }'
model = sentis.ModelLoader.Load(onnx.parser.parse_model(text).SerializeToString())
with sentis.Worker(model, sentis.BackendType.CPU) as worker, sentis.Tensor(np.ones(2)) as x:
    print(np.asarray(worker.Execute(x).PeekOutput()), {"OpenGL", "pygame", "onnxruntime"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[-1. -1.] set()"


def test_to_string_is_str():
    with Tensor([[1.0, 2.0]]) as tensor:
        assert (tensor.ToString(), tensor.dataOnBackend.ToString()) == ("Float(1, 2)", "CPUTensorData(2)")


@pytest.mark.parametrize("count", [2.0, TensorShape(2)], ids=str)
def test_a_count_is_a_whole_number(count):
    with CPUTensorData(2) as storage:
        for call in (CPUTensorData, storage.Download):
            with pytest.raises(InputError, match="whole number"):
                call(count)
