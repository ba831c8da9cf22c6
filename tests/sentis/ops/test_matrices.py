import numpy as np
import pytest
from oracle import assert_close, check, noise, one_node, run

from sentis import BackendType
from sentis.errors import ModelError


def test_a_long_product_is_not_cut_short(backend):
    case = one_node("Gemm", np.ones((1, 200_000), np.float32), np.ones((200_000, 2), np.float32))
    assert_close(run(*case, backend), [np.float32([[200_000, 200_000]])], 1e-7)


def test_a_product_over_nothing_is_zero(backend):
    check(*one_node("Gemm", noise(2, 0), noise(0, 3), noise(3)), backend)


def test_integers_with_a_fractional_alpha(backend):
    case = one_node("Gemm", np.int32([[1, 2]]), np.int32([[4], [3]]), np.int32([1]), alpha=0.5)
    assert_close(run(*case, backend), [np.int32([[6]])])


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 2)]),
        ("ab,cd,bc->da", [(2, 3), (4, 5), (3, 4)]),
        ("iji,jk->ki", [(3, 2, 3), (2, 4)]),
        ("bA, ->Ab", [(2, 3), ()]),
        ("ij,jk", [(2, 1), (3, 4)]),
        ("aB", [(2, 3)]),
        ("iii", [(3, 3, 3)]),
    ],
)
def test_einsum(equation, shapes):
    operands = [noise(*shape) for shape in shapes]
    case = one_node("Einsum", *operands, equation=equation)
    assert_close(run(*case, BackendType.CPU), [np.einsum(equation, *operands)])


@pytest.mark.parametrize(
    ("equation", "message"),
    [("ijk", "does not fit"), ("ij->k", "no operand has"), ("ii", "different sizes"), ("i1", "not an equation")],
)
def test_bad_equations(equation, message):
    with pytest.raises(ModelError, match=message):
        run(*one_node("Einsum", noise(2, 3), equation=equation), BackendType.CPU)


def test_determinants_that_need_pivoting_or_are_zero():
    matrices = np.stack([noise(4, 4), np.eye(4)[[1, 2, 3, 0]], np.ones((4, 4)), np.zeros((4, 4))], dtype=np.float32)
    check(*one_node("Det", matrices), BackendType.CPU)


def test_a_determinant_too_large_to_unroll():
    check(*one_node("Det", noise(2, 20, 20)), BackendType.CPU)
