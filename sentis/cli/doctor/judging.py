"""The numbers that checks start from, and the verdict on what they get."""

import numpy as np

from sentis.ir.dtypes import Array


class WrongAnswer(Exception):
    pass


def noise(*shape: int) -> Array:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def require_close(result: Array, answer: Array, tolerance: float = 0) -> None:
    """`tolerance` is a share of the answer's largest finite number."""
    if result.shape != answer.shape:
        raise WrongAnswer(f"the result is shaped {result.shape}, not {answer.shape}")
    allowed = tolerance * np.abs(answer[np.isfinite(answer)]).max(initial=0)
    wrong = np.argwhere(~np.isclose(result, answer, rtol=0, atol=allowed, equal_nan=True))
    if len(wrong):
        at = tuple(wrong[0].tolist())
        raise WrongAnswer(f"{len(wrong):,} of {result.size:,} numbers. At {at} it gave {result[at]}, not {answer[at]}.")
