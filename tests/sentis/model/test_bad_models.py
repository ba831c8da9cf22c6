"""A file that is no sound model is named for what it is."""

import io
import json
import pickle
import struct
import sys
import zipfile
from contextlib import suppress

import numpy as np
import onnx
import pytest
from onnx import helper
from oracle import make_model, noise, one_node, parse_model, run, schedule

from sentis import BackendType, ModelLoader, ModelWriter, Worker
from sentis.errors import InputError, ModelError

WEIGHTS, X = noise(32, 32), noise(1, 32)
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 4096\n"
TORCH_MAGIC = 0x1950A86A20F9469CFC6C


def zipped(name):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(name, b"content")
    return stream.getvalue()


def flatbuffer(identifier=b""):
    """A table with one field, behind its list of fields."""
    return struct.pack("<I", 12 + len(identifier)) + identifier + struct.pack("<2xHHHiI", 6, 8, 4, 6, 1)


def safetensors():
    header = json.dumps({"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}}).encode()
    return struct.pack("<Q", len(header)) + header + bytes(4)


IMPOSTORS = {
    "is empty": b"",
    "Git LFS pointer.*git lfs pull": POINTER,
    "web page.*raw": b"\xef\xbb\xbf\n\n<!DOCTYPE html>\n<html><body>Sign in</body></html>",
    "PyTorch file.*torch.onnx.export": zipped("archive/data.pkl"),
    "PyTorch": pickle.dumps(TORCH_MAGIC, 2) + pickle.dumps(1001, 2),
    "pickle": pickle.dumps({"weights": [1.0]}),
    "archive. Unpack": zipped("model.onnx"),
    "safetensors": safetensors(),
    "TensorFlow Lite": flatbuffer(b"TFL3"),
    r"\.sentis.*ONNX file that it was made from": struct.pack("<I", len(flatbuffer())) + flatbuffer() + bytes(64),
    "cut short or damaged": noise(99).tobytes(),
}


@pytest.mark.parametrize("message", IMPOSTORS)
def test_a_file_is_known_by_its_content(tmp_path, message):
    (path := tmp_path / "model.onnx").write_bytes(IMPOSTORS[message])
    for source in (path, IMPOSTORS[message]):
        with pytest.raises(ModelError, match=f"model.*{message}"):
            ModelLoader.Load(source)


def test_a_cut_anywhere_is_noticed_even_where_the_rest_parses():
    model = parse_model("""
        g (float[2, 2] x) => (float y) { a = Softmax(x)  y = local.Twice(a) }
        <domain: "local", opset_import: ["": 21]> Twice (x) => (y) { y = Add(x, x) }""")
    model.opset_import.reverse()
    content = model.SerializeToString()
    for length in range(1, len(content)):
        with pytest.raises(ModelError, match="cut short"):
            ModelLoader.Load(content[:length])


def test_a_constant_with_too_little_data_is_named():
    model = make_model([helper.make_node("MatMul", ["x", "w"], ["y"])], {"x": X}, weights={"w": WEIGHTS})
    model.graph.initializer[0].raw_data = bytes(8)
    with pytest.raises(ModelError, match=r"damaged constant, 'w'.*\(32, 32\)"):
        ModelLoader.Load(model.SerializeToString())


def test_an_attribute_of_the_wrong_type_is_refused_unless_its_meaning_is_plain(backend):
    x = noise(1, 1, 4, 4)
    whole = run(*one_node("MaxPool", x, kernel_shape=[2.0, 2.0]), backend)[0]
    assert whole[0, 0, 0, 0] == x[0, 0, :2, :2].max()
    for kernel_shape in ([2.5, 2.0], ["2", "2); discard; ("], 2):
        with pytest.raises(ModelError, match="'kernel_shape' has the wrong type"):
            run(*one_node("MaxPool", x, kernel_shape=kernel_shape), backend)


def test_control_characters_cannot_garble_a_message():
    name = "a\x1b[2J\r\n  b\u202e"
    escaped = r"a\x1b[2J\r\n  b\u202e"
    with pytest.raises(ModelError) as caught:
        run(make_model([helper.make_node(name, ["x"], ["y"], name=name)], {"x": X}), {}, BackendType.CPU)
    assert len(str(caught.value).splitlines()) == 2
    assert str(caught.value).count(escaped) == 2
    with pytest.raises(InputError) as caught:
        run(make_model([helper.make_node("Neg", [name], ["y"])], {name: X}), {"other": X}, BackendType.CPU)
    assert escaped in str(caught.value)


def test_a_name_that_is_not_utf_8_loads_and_saves():
    model = make_model([helper.make_node("Neg", ["taille"], ["y"], name="taille")], {"taille": X})
    loaded = ModelLoader.Load(model.SerializeToString().replace(b"taille", "tailée".encode("latin-1")))
    ModelWriter.Save(stream := io.BytesIO(), loaded)
    assert np.array_equal(run(onnx.load_from_string(stream.getvalue()), {r"tail\xe9e": X}, BackendType.CPU)[0], -X)


def save_apart(path, location, **place):
    """A model at `path` that expects its weights at `location`."""
    model = make_model([helper.make_node("MatMul", ["x", "w"], ["y"])], {"x": X}, weights={"w": WEIGHTS})
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], str(location), **place)
    model.graph.initializer[0].ClearField("raw_data")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.SerializeToString())
    return path


def assert_multiplies(path):
    with Worker(ModelLoader.Load(path), BackendType.CPU) as worker:
        np.testing.assert_allclose(schedule(worker, {"x": X})[0], X @ WEIGHTS, atol=1e-5)


@pytest.mark.parametrize("place", [{"offset": 16}, {"offset": 16, "length": WEIGHTS.nbytes}])
def test_external_weights_must_be_there_and_whole(tmp_path, place):
    path, weights = save_apart(tmp_path / "model.onnx", "my data/w.bin", **place), tmp_path / "my data" / "w.bin"
    with pytest.raises(ModelError, match=r"'my data/w\.bin', which is missing"):
        ModelLoader.Load(path)
    weights.parent.mkdir()
    for content, message in [(WEIGHTS.tobytes(), "too short: it has 4,096 bytes.*4,112"), (POINTER, "Git LFS pointer")]:
        weights.write_bytes(content)
        with pytest.raises(ModelError, match=message):
            ModelLoader.Load(path)
    weights.write_bytes(bytes(16) + WEIGHTS.tobytes())
    assert_multiplies(path)


def link(path, target):
    with suppress(OSError):
        path.symlink_to(target)
    if not path.is_symlink() and sys.platform == "win32":
        pytest.skip("this account, or Wine, makes no symbolic links")


@pytest.mark.parametrize(
    "location", ["../private.bin", "a/../../private.bin", "{}/private.bin", "link", "up/private.bin"]
)
def test_external_weights_outside_the_folder_are_not_read(tmp_path, location):
    (tmp_path / "private.bin").write_bytes(WEIGHTS.tobytes())
    path = save_apart(tmp_path / "download" / "model.onnx", location.format(tmp_path))
    if (name := location.partition("/")[0]) in (targets := {"link": "../private.bin", "up": ".."}):
        link(path.parent / name, targets[name])
    with pytest.raises(ModelError, match="outside its folder"):
        ModelLoader.Load(path)


def test_a_cache_that_keeps_its_files_as_links_loads(tmp_path):
    save_apart(tmp_path / "blobs" / "1a2b", "model.onnx_data")
    for file in (tmp_path / "blobs" / "3c4d", tmp_path / "private.bin"):
        file.write_bytes(WEIGHTS.tobytes())
    (snapshot := tmp_path / "snapshots" / "main").mkdir(parents=True)
    link(snapshot / "model.onnx", "../../blobs/1a2b")
    link(weights := snapshot / "model.onnx_data", "../../blobs/3c4d")
    assert_multiplies(snapshot / "model.onnx")
    weights.unlink()
    link(weights, "../../private.bin")
    with pytest.raises(ModelError, match="outside its folder"):
        ModelLoader.Load(snapshot / "model.onnx")


def test_external_weights_that_link_to_themselves_are_missing(tmp_path):
    link(tmp_path / "w.bin", "w.bin")
    with pytest.raises(ModelError, match="missing"):
        ModelLoader.Load(save_apart(tmp_path / "model.onnx", "w.bin"))
