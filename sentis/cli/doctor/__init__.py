"""`sentis doctor`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

from engine.frame import run_state
from sentis.backends import choice
from sentis.cli.doctor import machine
from sentis.cli.doctor.judging import WrongAnswer
from sentis.cli.doctor.kernels import KERNEL_CASES, check_kernel
from sentis.cli.doctor.textures import TEXTURE_CHECKS, check_compute_shader
from sentis.cli.printing import say, table
from sentis.enums import BackendType

SUMMARY = "Names the driver, its limits and the backends, and checks their answers. Exits with 1 if one is wrong."
BEST_FIRST = (BackendType.GPUCompute, BackendType.GPUPixel, BackendType.CPU)
NAME_WIDTH = 36


def add_flags(parser: ArgumentParser) -> None:
    """It has none."""


def run(options: Namespace) -> int:
    table("Software", machine.software())
    sys.stdout.flush()
    best, reason = choice.best_available()
    available = BEST_FIRST[BEST_FIRST.index(best) :]
    if best is not BackendType.CPU:
        table("Driver", machine.driver())
        table("Limits", machine.limits())
        table("Tuning", machine.tuning())
    table("Driver settings in the environment", machine.settings())
    cause, *advice = reason.splitlines() or [""]
    table("Backends", [(each, "available" if each in available else f"missing. {cause}") for each in BEST_FIRST])
    for line in advice:
        say(line)
    passed = [result for backend in reversed(available) for result in _check(backend)]
    say(
        f"All {len(passed)} checks passed." if all(passed) else f"{passed.count(False)} of {len(passed)} checks failed."
    )
    return int(not all(passed))


def _check(backend: BackendType) -> list[bool]:
    checks: dict[str, Callable[[], None]] = {
        name: partial(check_kernel, case, backend) for name, case in KERNEL_CASES.items()
    }
    if backend is not BackendType.CPU:
        checks |= TEXTURE_CHECKS
    if backend is BackendType.GPUCompute:
        checks["a ComputeShader"] = check_compute_shader
    say(f"Checks on {backend}, against NumPy")
    run_state.reset(forced_backend=backend.name)  # TextureConverter then stores tensors as this backend does.
    try:
        return [_passes(*each) for each in checks.items()]
    finally:
        run_state.reset()


def _passes(name: str, check: Callable[[], None]) -> bool:
    print(f"  {name:{NAME_WIDTH}}", end="", flush=True)  # If the driver crashes, the report ends with the cause.
    try:
        check()
    except WrongAnswer as wrong:
        say(f"WRONG: {wrong}")
    except Exception as error:  # The other checks may narrow it down.
        say(f"FAILED: {type(error).__name__}: {' '.join(str(error).splitlines())}")
    else:
        say("ok")
        return True
    return False
