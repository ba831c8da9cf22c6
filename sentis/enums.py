from engine.idioms import NamedEnum


class BackendType(NamedEnum):
    """Where a worker computes, and where a tensor's numbers lie."""

    GPUCompute = 256
    GPUPixel = 257
    CPU = 512
    GPUCommandBuffer = GPUCompute


class DeviceType(NamedEnum):
    GPU = 256
    CPU = 512


class DataType(NamedEnum):
    Float = 0
    Int = 1
    Short = 2
    Byte = 3
