"""Runs ONNX models on OpenGL compute shaders, on fragment shaders or on NumPy, behind the API of Unity's Sentis."""

from sentis.custom import CustomOperator
from sentis.enums import BackendType, DataType, DeviceType
from sentis.functional import Functional, FunctionalExtensions, FunctionalGraph, FunctionalTensor
from sentis.model.loader import ModelAsset, ModelLoader
from sentis.model.metadata import AssetImportContext, IONNXMetadataImportCallbackReceiver, ONNXModelMetadata
from sentis.model.model import Model
from sentis.model.parts import Constant, Layer
from sentis.model.quantizer import ModelQuantizer, QuantizationType
from sentis.model.writer import ModelWriter
from sentis.randomness import Random
from sentis.shapes import DynamicTensorShape, TensorShape
from sentis.tensor import Tensor, TensorByte, TensorFloat, TensorInt, TensorShort
from sentis.tensor.extensions import TensorExtensions
from sentis.tensor.interface import ITensorData
from sentis.tensor.linear import ComputeTensorData, CPUTensorData
from sentis.tensor.native import NativeTensorArray, NativeTensorArrayFromManagedArray
from sentis.tensor.texture import TextureTensorData
from sentis.textures.converter import TextureConverter
from sentis.textures.fit import TextureFit
from sentis.textures.transform import Channel, ChannelSwizzle, CoordOrigin, TensorLayout, TextureTransform
from sentis.worker.static_forms import CommandBufferWorkerExtensions, WorkerFactory
from sentis.worker.worker import Worker

# Sentis 1.x names.
BurstTensorData = CPUTensorData
IWorker = Worker

__all__ = [
    "AssetImportContext",
    "BackendType",
    "BurstTensorData",
    "CPUTensorData",
    "Channel",
    "ChannelSwizzle",
    "CommandBufferWorkerExtensions",
    "ComputeTensorData",
    "Constant",
    "CoordOrigin",
    "CustomOperator",
    "DataType",
    "DeviceType",
    "DynamicTensorShape",
    "Functional",
    "FunctionalExtensions",
    "FunctionalGraph",
    "FunctionalTensor",
    "IONNXMetadataImportCallbackReceiver",
    "ITensorData",
    "IWorker",
    "Layer",
    "Model",
    "ModelAsset",
    "ModelLoader",
    "ModelQuantizer",
    "ModelWriter",
    "NativeTensorArray",
    "NativeTensorArrayFromManagedArray",
    "ONNXModelMetadata",
    "QuantizationType",
    "Random",
    "Tensor",
    "TensorByte",
    "TensorExtensions",
    "TensorFloat",
    "TensorInt",
    "TensorLayout",
    "TensorShape",
    "TensorShort",
    "TextureConverter",
    "TextureFit",
    "TextureTensorData",
    "TextureTransform",
    "Worker",
    "WorkerFactory",
]
