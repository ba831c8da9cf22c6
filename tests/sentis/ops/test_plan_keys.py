import numpy as np
from oracle import check, parse_model


def test_one_tensor_in_two_places_does_not_replay_the_plan_of_other_numbers(backend):
    """The steps slice at (1, 1, 3) and then at (1, 3, 3), and each time two of the three are one tensor."""
    model = parse_model(
        """g (float[N] x, int64[1] low, int64[1] high) => (float[2] sums) {
            trips = Constant<value_int = 2>()
            a2, b2, c2, sums = Loop(trips, "", low, low, high)<body = step (
                int64 i, bool go, int64[1] a, int64[1] b, int64[1] c
            ) => (bool go_on, int64[1] a1, int64[1] b1, int64[1] c1, float sum) {
                go_on = Identity(go)
                a1 = Identity(a)
                b1 = Identity(c)
                c1 = Identity(c)
                first = Slice(x, a, b)
                second = Slice(x, b, c)
                negated = Neg(second)
                both = Concat<axis = 0>(first, negated)
                sum = ReduceSum<keepdims = 0>(both)
            }>
        }"""
    )
    check(model, {"x": np.arange(5, dtype=np.float32), "low": np.int64([1]), "high": np.int64([3])}, backend)
