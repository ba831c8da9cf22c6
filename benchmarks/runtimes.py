"""Each runtime as a function from one float32 array to the model's outputs as arrays."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Runtime:
    run: Callable[[Array], list[Array]]
    device: str


def open_runtime(name: str, model: Path, shape: tuple[int, ...], scratch: Path) -> Runtime:
    if name == "ncnn":
        return _ncnn(model, shape, scratch)
    return _onnxruntime(model) if name == "onnxruntime" else _sentis(model, name)


def _sentis(path: Path, backend: str) -> Runtime:
    from engine.graphics.device import device_if_open
    from sentis import BackendType, ModelLoader, Tensor, Worker

    model = ModelLoader.Load(path)
    worker = Worker(model, BackendType[backend])
    if worker.backendType is not BackendType[backend]:
        raise RuntimeError(f"this machine has no {backend}")

    def run(array: Array) -> list[Array]:
        with Tensor[float](array) as tensor:
            worker.Schedule(tensor)
        if worker.lastRun.hostOps:
            raise RuntimeError(f"{', '.join(worker.lastRun.hostOps)} ran on the host")
        return [worker.PeekOutput(output.name).DownloadToArray() for output in model.outputs]

    gpu = device_if_open()
    return Runtime(run, f"{gpu.renderer}, {gpu.driver}" if gpu else f"NumPy {np.__version__}")


def _onnxruntime(path: Path) -> Runtime:
    import onnxruntime

    onnxruntime.set_default_logger_severity(3)
    session = onnxruntime.InferenceSession(str(path), providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    return Runtime(lambda array: session.run(None, {name: array}), f"{onnxruntime.__version__}, CPU")


def _ncnn(path: Path, shape: tuple[int, ...], scratch: Path) -> Runtime:
    import ncnn

    # Importing pnnx would need PyTorch; its converter is a plain program beside the package.
    package = find_spec("pnnx")
    if not (package and package.origin):
        raise RuntimeError("pnnx is missing: pip install --no-deps pnnx")
    shutil.copyfile(path, scratch / "model.onnx")
    converter, sizes = Path(package.origin).with_name("pnnx"), ",".join(map(str, shape))
    subprocess.run(
        [converter, "model.onnx", "fp16=0", f"inputshape=[{sizes}]"], cwd=scratch, capture_output=True, check=False
    )
    if not ncnn.get_gpu_count():
        raise RuntimeError("Vulkan has no device: apt-get install mesa-vulkan-drivers")
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    if net.load_param(str(scratch / "model.ncnn.param")) or net.load_model(str(scratch / "model.ncnn.bin")):
        raise RuntimeError("ncnn could not load what pnnx made of the model")

    def run(array: Array) -> list[Array]:
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(array[0]).clone())
            return [np.array(extractor.extract(name)[1]) for name in sorted(net.output_names())]

    return Runtime(
        run, f"{ncnn.__version__}, Vulkan on {ncnn.get_gpu_info(ncnn.get_default_gpu_index()).device_name()}"
    )
