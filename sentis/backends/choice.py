"""Which backend a worker really gets."""

from engine.base.errors import GraphicsError
from engine.frame import run_state
from engine.graphics.device import device
from sentis.backends.cpu import CPUBackend
from sentis.backends.gpu.backend import GPUBackend
from sentis.callers import warn
from sentis.enums import BackendType, DeviceType
from sentis.plan.backend import Backend


def best_available() -> tuple[BackendType, str]:
    """The fastest backend that this machine has, and why it has no faster one."""
    try:
        gpu = device()
    except GraphicsError as error:
        return BackendType.CPU, str(error)
    if gpu.has_compute:
        return BackendType.GPUCompute, ""
    return BackendType.GPUPixel, "It needs OpenGL 4.4, and this driver has {}.{}.".format(*gpu.version)


def best_for(kind: DeviceType) -> BackendType:
    if kind is DeviceType.CPU:
        return BackendType.CPU
    return BackendType.GPUCompute if best_available()[0] is BackendType.GPUCompute else BackendType.GPUPixel


def choose(wanted: BackendType) -> BackendType:
    """The run's forced backend or else the wanted one, falling back from GPUCompute to GPUPixel to CPU."""
    forced = run_state.current().forced_backend
    wanted = BackendType[forced] if forced else wanted
    if wanted is BackendType.CPU:
        return wanted
    best, reason = best_available()
    if best in (wanted, BackendType.GPUCompute):
        return wanted
    warn(f"{wanted} is not available, so {best} is used. {reason}")
    return best


def create(kind: BackendType) -> Backend:
    if kind is BackendType.CPU:
        return CPUBackend()
    return GPUBackend("buffer" if kind is BackendType.GPUCompute else "texture")
