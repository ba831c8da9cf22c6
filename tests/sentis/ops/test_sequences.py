import numpy as np
import pytest
from oracle import check, noise, parse_model, run

from sentis import BackendType
from sentis.errors import ModelError

EDITS = parse_model("""
    edits (float[5, 2] x, int64 place) => (float[?, ?] y, float[?, ?] last, int64 count) <int64 two = {2}> {
        parts = SplitToSequence(x, two)
        last = SequenceAt(parts, place)
        longer = SequenceInsert(parts, x, place)
        shorter = SequenceErase(longer)
        count = SequenceLength(shorter)
        y = ConcatFromSequence<axis = 0>(shorter)
    }""")


@pytest.mark.parametrize("place", [0, -1])
def test_a_sequence_is_split_edited_and_joined(backend, place):
    check(EDITS, {"x": noise(5, 2), "place": np.array(place)}, backend)


def test_a_position_outside_the_sequence_is_refused():
    with pytest.raises(ModelError, match="position 3 is outside a sequence of 3"):
        run(EDITS, {"x": noise(5, 2), "place": np.array(3)}, BackendType.CPU)


def test_a_mapped_body_reads_items_tensors_and_the_outer_graph(backend):
    model = parse_model("""
        mapped (float[3, 2] x, float[2] scale, float[2] shift) => (float[2, 3] y, float[6] z) {
            rows = SplitToSequence<keepdims = 0>(x)
            ys, zs = SequenceMap(rows, scale) <body = each (float[2] row, float[2] k) => (float[2] a, float[2] b) {
                a = Mul(row, k)
                b = Add(a, shift)
            }>
            y = ConcatFromSequence<axis = -1, new_axis = 1>(ys)
            z = ConcatFromSequence<axis = 0>(zs)
        }""")
    check(model, {"x": noise(3, 2), "scale": noise(2), "shift": noise(2, seed=1)}, backend)


def test_an_optional_is_present_or_absent(backend):
    model = parse_model("""
        maybe (float[2] x) => (float[2] y, bool present, bool absent) {
            some = Optional(x)
            none = Optional<type = float[2]>()
            y = OptionalGetElement(some)
            present = OptionalHasElement(some)
            absent = OptionalHasElement(none)
        }""")
    check(model, {"x": noise(2)}, backend)
