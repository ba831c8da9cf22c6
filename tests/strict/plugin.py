"""`pytest --strict-driver PROFILE` puts the tests' own process under the strict driver."""

import pytest

from tests.strict import glslang
from tests.strict.profiles import PROFILES

DRIVER = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--strict-driver", choices=PROFILES, help="run under the strict driver, as this kind of machine")


def pytest_configure(config):
    if name := config.getoption("strict_driver"):
        from tests.strict.driver import StrictDriver

        config.stash[DRIVER] = StrictDriver(PROFILES[name]).install()


@pytest.fixture(scope="session")
def strict_driver(pytestconfig):
    """None in an ordinary run."""
    yield (driver := pytestconfig.stash.get(DRIVER, None))
    if driver:
        assert not (complaints := glslang.complaints(driver.shaders)), "\n".join(complaints[:5])


@pytest.fixture(autouse=True)
def no_violations(strict_driver):
    """It finds one that something has caught, too."""
    yield
    if strict_driver:
        violations, strict_driver.violations = strict_driver.violations, []
        assert not violations
