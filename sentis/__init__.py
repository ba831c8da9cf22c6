"""Runs ONNX models on OpenGL compute shaders, on fragment shaders or on NumPy, behind the API of Unity's Sentis."""

from sentis.enums import BackendType, DataType, DeviceType
from sentis.model.loader import ModelAsset, ModelLoader
from sentis.model.model import Model
from sentis.randomness import Random
from sentis.shapes import DynamicTensorShape, TensorShape
from sentis.storage.linear import ComputeTensorData, CPUTensorData
from sentis.storage.texture import TextureTensorData
from sentis.tensor import Tensor, TensorByte, TensorFloat, TensorInt, TensorShort
from sentis.textures.converter import TextureConverter
from sentis.textures.transform import Channel, ChannelSwizzle, CoordOrigin, TensorLayout, TextureTransform
from sentis.worker import Worker, WorkerFactory

# Sentis 1.x names.
BurstTensorData = CPUTensorData
IWorker = Worker

__all__ = [
    "BackendType",
    "BurstTensorData",
    "CPUTensorData",
    "Channel",
    "ChannelSwizzle",
    "ComputeTensorData",
    "CoordOrigin",
    "DataType",
    "DeviceType",
    "DynamicTensorShape",
    "IWorker",
    "Model",
    "ModelAsset",
    "ModelLoader",
    "Random",
    "Tensor",
    "TensorByte",
    "TensorFloat",
    "TensorInt",
    "TensorLayout",
    "TensorShape",
    "TensorShort",
    "TextureConverter",
    "TextureTensorData",
    "TextureTransform",
    "Worker",
    "WorkerFactory",
]
