import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from engine.graphics.buffers import Buffer
from sentis import BackendType
from sentis.memory.pool import Pool

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=20, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(params=list(BackendType), ids=str)
def backend(request):
    return request.param


@pytest.fixture(params=[BackendType.GPUCompute, BackendType.GPUPixel], ids=str)
def gpu_backend(request):
    return request.param


@pytest.fixture(autouse=True)
def poisoned_pools(monkeypatch):
    """Pooled memory starts as NaN, so a kernel that reads what nothing wrote gives a wrong answer."""
    take = Pool.take

    def take_poisoned(pool, key):
        resource = take(pool, key)
        if isinstance(resource, Buffer):
            resource.write(np.full(resource.size // 4, np.nan, np.float32))
        else:
            poison = np.full((resource.height, resource.width, 4), np.nan, np.float32)
            resource.write(poison.view(resource.format.dtype))
        return resource

    monkeypatch.setattr(Pool, "take", take_poisoned)
