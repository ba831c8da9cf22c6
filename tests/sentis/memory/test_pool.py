import itertools

import pytest

from sentis.memory.pool import MOST_IDLE_BYTES, Pool


@pytest.fixture
def poisoned_pools():
    """These pools hold plain numbers, so there is nothing to poison."""


def test_a_pool_reuses_what_fits_and_keeps_only_so_much():
    serial, size = itertools.count(), MOST_IDLE_BYTES // 2
    pool = Pool(lambda key: next(serial), lambda key: key)
    for resource in [pool.take(size) for _ in range(3)]:
        pool.give_back(size, resource)
    assert pool.take(16) == 3
    assert [pool.take(size) for _ in range(3)] == [1, 0, 4]
