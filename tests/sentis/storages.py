"""Every kind of storage, a user's own included, and a model to run on them."""

import numpy as np
import onnx.parser

from sentis import BackendType, ComputeTensorData, CPUTensorData, ITensorData, ModelLoader, TextureTensorData

PINS = {
    BackendType.CPU: CPUTensorData.Pin,
    BackendType.GPUCompute: ComputeTensorData.Pin,
    BackendType.GPUPixel: lambda tensor: TextureTensorData.Pin(tensor, 1),
}
PLACES_AND_TYPES = [
    (backend, dtype)
    for backend in PINS
    for dtype in (np.float32, np.int32, np.int16, np.uint8)
    if backend is not BackendType.GPUPixel or np.dtype(dtype).itemsize == 4  # As in Unity, textures refuse the rest.
]


class ListData(ITensorData):
    backendType = BackendType.CPU

    def __init__(self, numbers):
        self.numbers, self.maxCapacity, self.disposals = list(numbers), len(numbers), 0

    def Upload(self, data, srcCount):
        self.numbers[:srcCount] = data[:srcCount].tolist()

    def Download(self, dstCount, dtype=np.float32):
        return np.array(self.numbers[:dstCount], dtype)

    def Dispose(self):
        self.numbers = None
        self.disposals += 1


def negation():
    text = '<ir_version: 10, opset_import: ["": 21]> g (float[1, 4] x) => (float[1, 4] y) { y = Neg(x) }'
    return ModelLoader.Load(onnx.parser.parse_model(text).SerializeToString())
