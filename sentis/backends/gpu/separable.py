"""Finds the depthwise convolutions that the pointwise one after them can compute itself, with no store between."""

import math
from collections.abc import Mapping, Sequence

from sentis.backends.gpu.primitives import Depthwise, PackedConv, is_pointwise
from sentis.backends.gpu.tuning import Tuning
from sentis.ir import primitives as p
from sentis.ir.value import Value
from sentis.plan.rewrite import in_order, is_computed, use_counts

FEWEST_PIXELS = 1024
"""One invocation takes all the filters, so a smaller image would leave too few to share out."""


def depthwise_parts(outputs: Sequence[Value], axes: Mapping[Value, int | None], tuning: Tuning) -> set[Value]:
    """Those convolutions, and the biases and activations that lie between."""
    uses, found = use_counts(outputs), set()
    for value in filter(is_computed, in_order(outputs)):
        if not (isinstance(value.primitive, PackedConv) and value.primitive.groups == 1 and is_pointwise(value)):
            continue
        chain = chain_below(value.operands[0])
        if (
            isinstance(chain[-1].primitive, Depthwise)
            and all(window.size <= 3 for window in chain[-1].primitive.windows)
            and all(uses[link] == 1 and axes[link] == 1 for link in chain)
            and chain[-1].shape[1] % 4 == 0  # Only a store clears the padding lanes.
            and value.shape[1] <= tuning.most_separable_filters
            and math.prod(value.shape[2:]) >= FEWEST_PIXELS
        ):
            found.update(chain)
    return found


def chain_below(images: Value) -> list[Value]:
    """The images, and then what each is a map of, for as long as the map's other operands are constants."""
    chain = [images]
    while isinstance(chain[-1].primitive, p.Map):
        sources = [x for x in chain[-1].operands if not x.known]
        if [x.shape for x in sources] != [images.shape]:
            break
        chain += sources
    return chain
