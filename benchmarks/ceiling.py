"""How fast the driver can multiply and add, and how much of that a model's convolutions ask for."""

import math
import timeit
from pathlib import Path

import numpy as np

from benchmarks.feeds import feed_for
from engine.graphics.buffers import Buffer
from engine.graphics.device import device
from engine.graphics.kernels import Dispatch, publish_dispatches
from engine.graphics.programs import Program

CHAINS = (2, 4, 8, 16)
"""Too few wait for each other's results, and too many spill their registers."""
LOOPS, UNROLLED, GROUP_SIZE = 64, 16, 64
TRIALS = 15
SOFTWARE_OPERATIONS, HARDWARE_OPERATIONS = 2**31, 2**36
SOURCE = """#version 430
layout(local_size_x = {group_size}) in;
layout(std430, binding = 0) writeonly buffer Result {{ vec4 result[]; }};
uniform ivec4 u[1];
void main() {{
    vec4 start = (vec4(0, 1, 2, 3) + float(gl_LocalInvocationID.x)) / 1024.0;
    float quarter = 1.0 / float(u[0].z);
    {declarations}
    for (int i = 0; i < u[0].y; i++) {{ {steps} }}
    result[gl_GlobalInvocationID.x] = {total};
}}
"""


class MultiplyAdds:
    """Repeats x = x * x + 1/4 from a different start in every lane.

    That has no closed form for a compiler to find, and it nears 1/2 so slowly that the result tells the steps taken.
    """

    def __init__(self, chains: int) -> None:
        self.chains = chains
        self.operations = SOFTWARE_OPERATIONS if device().is_software else HARDWARE_OPERATIONS
        source = SOURCE.format(
            group_size=GROUP_SIZE,
            declarations="".join(f"vec4 x{chain} = start + {chain / 64};" for chain in range(chains)),
            steps="".join(f"x{chain} = fma(x{chain}, x{chain}, vec4(quarter));" for chain in range(chains)) * UNROLLED,
            total=" + ".join(f"x{chain}" for chain in range(chains)),
        )
        self._invocations = self.operations // (2 * 4 * chains * UNROLLED * LOOPS)
        self._result = Buffer(16 * self._invocations)
        self._call = Dispatch(Program(compute=source), [0, LOOPS, 4], samplers=0, blocks=1)
        self._call.groups = self._invocations // GROUP_SIZE
        self._call.bind_block(0, self._result)

    def run(self) -> None:
        self._call.run()
        device().finish()

    def check(self) -> None:
        self.run()
        publish_dispatches()
        x = np.add.outer(np.arange(self.chains) / 64, np.add.outer(np.arange(GROUP_SIZE), np.arange(4)) / 1024)
        for _ in range(LOOPS * UNROLLED):
            x = x * x + 0.25
        means = self._result.read(4 * self._invocations, np.float32).reshape(-1, GROUP_SIZE, 4) / self.chains
        if not np.allclose(means, x.mean(axis=0), rtol=0, atol=1e-5):
            raise RuntimeError("the shader did not take all its steps")


def fastest_multiply_adds() -> MultiplyAdds:
    shaders = [MultiplyAdds(chains) for chains in CHAINS]
    for shader in shaders:
        shader.check()
    # They take turns, or a slow moment of the machine could pass over the fastest and so flatter every model.
    rounds = [[timeit.timeit(shader.run, number=1) for shader in shaders] for _ in range(TRIALS)]
    return shaders[np.median(rounds, axis=0).argmin()]


def convolution_operations(path: Path) -> int:
    """The multiplications and additions of direct convolution, whichever way a runtime computes it."""
    import onnx
    import onnxruntime

    model = onnx.load(path)
    asked: list[str] = []
    for node in [node for node in model.graph.node if node.op_type in ("Conv", "ConvTranspose")]:
        for name in (node.output[0] if node.op_type == "Conv" else node.input[0], node.input[1]):
            asked.append(f"measured shape {len(asked)}")
            model.graph.node.append(onnx.helper.make_node("Shape", [name], asked[-1:]))
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, asked))
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    shapes = [shape.tolist() for shape in session.run(asked, feed_for(path))] if asked else []
    pairs = zip(shapes[::2], shapes[1::2], strict=True)
    return sum(2 * math.prod(image) * math.prod(filters[1:]) for image, filters in pairs)
