from engine.base.idioms import NamedEnum


class BackendType(NamedEnum):
    """Where a worker computes, and where a tensor's numbers lie."""

    GPUCompute = 256
    GPUPixel = 257
    CPU = 512
    GPUCommandBuffer = GPUCompute


class DeviceType(NamedEnum):
    """A kind of device, for which a worker picks the best backend."""

    GPU = 256
    CPU = 512


class DataType(NamedEnum):
    """What a tensor holds: float32, int32, int16 or uint8."""

    Float = 0
    Int = 1
    Short = 2
    Byte = 3
    Custom = 4
    """Unity's mark for other types. No tensor has it."""
