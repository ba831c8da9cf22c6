# The public names. __init__.py reads them from here, so each import keeps a line of its own.
from sentis.custom import CustomOperator as CustomOperator
from sentis.enums import BackendType as BackendType
from sentis.enums import DataType as DataType
from sentis.enums import DeviceType as DeviceType
from sentis.errors import ContextFullError as ContextFullError
from sentis.functional import Functional as Functional
from sentis.functional import FunctionalExtensions as FunctionalExtensions
from sentis.functional import FunctionalGraph as FunctionalGraph
from sentis.functional import FunctionalTensor as FunctionalTensor
from sentis.model.downloads import Hub as Hub
from sentis.model.loader import ModelAsset as ModelAsset
from sentis.model.loader import ModelLoader as ModelLoader
from sentis.model.metadata import AssetImportContext as AssetImportContext
from sentis.model.metadata import IONNXMetadataImportCallbackReceiver as IONNXMetadataImportCallbackReceiver
from sentis.model.metadata import ONNXModelMetadata as ONNXModelMetadata
from sentis.model.model import Model as Model
from sentis.model.parts import Constant as Constant
from sentis.model.parts import Layer as Layer
from sentis.model.quantizer import ModelQuantizer as ModelQuantizer
from sentis.model.quantizer import QuantizationType as QuantizationType
from sentis.model.writer import ModelWriter as ModelWriter
from sentis.randomness import Random as Random
from sentis.shapes import DynamicTensorShape as DynamicTensorShape
from sentis.shapes import TensorShape as TensorShape
from sentis.tensor import Tensor as Tensor
from sentis.tensor import TensorByte as TensorByte
from sentis.tensor import TensorFloat as TensorFloat
from sentis.tensor import TensorInt as TensorInt
from sentis.tensor import TensorShort as TensorShort
from sentis.tensor.extensions import TensorExtensions as TensorExtensions
from sentis.tensor.interface import ITensorData as ITensorData
from sentis.tensor.linear import ComputeTensorData as ComputeTensorData
from sentis.tensor.linear import CPUTensorData as CPUTensorData
from sentis.tensor.native import NativeTensorArray as NativeTensorArray
from sentis.tensor.native import NativeTensorArrayFromManagedArray as NativeTensorArrayFromManagedArray
from sentis.tensor.texture import TextureTensorData as TextureTensorData
from sentis.text.generator import TextGenerator as TextGenerator
from sentis.textures.converter import TextureConverter as TextureConverter
from sentis.textures.fit import TextureFilter as TextureFilter
from sentis.textures.fit import TextureFit as TextureFit
from sentis.textures.transform import Channel as Channel
from sentis.textures.transform import ChannelSwizzle as ChannelSwizzle
from sentis.textures.transform import CoordOrigin as CoordOrigin
from sentis.textures.transform import TensorLayout as TensorLayout
from sentis.textures.transform import TextureTransform as TextureTransform
from sentis.worker.static_forms import CommandBufferWorkerExtensions as CommandBufferWorkerExtensions
from sentis.worker.static_forms import WorkerFactory as WorkerFactory
from sentis.worker.worker import Worker as Worker

# Sentis 1.x names.
BurstTensorData = CPUTensorData
IWorker = Worker
