"""Write the trained network as an ONNX graph that takes any picture size, and check it against PyTorch."""

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from tools.ink_wash.network import CELL_MARGIN, LEAK, MARGIN, OUTPUT_MARGIN, InkWash
from tools.ink_wash.textures import CELL_SIZE

CHECKED_SIZES = ((1, 1), (5, 7), (2, 403), (451, 300), (640, 360))


class GraphBuilder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, name: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        """Append a node whose output is `name`; arrays among its inputs become initializers."""
        input_names = []
        for position, value in enumerate(inputs):
            if isinstance(value, np.ndarray):
                self.constants.append(numpy_helper.from_array(value, f"{name}.{position}"))
            input_names.append(value if isinstance(value, str) else self.constants[-1].name)
        self.nodes.append(helper.make_node(operator, input_names, [name], name, **attributes))
        return name

    def conv(self, name: str, source: str, layer: nn.Conv2d, parameters: tuple[Tensor, Tensor] | None = None) -> str:
        weight, bias = (tensor.detach().numpy() for tensor in parameters or (layer.weight, layer.bias))
        geometry = {"kernel_shape": layer.kernel_size, "strides": layer.stride, "pads": layer.padding * 2}
        return self.node("Conv", name, source, weight, bias, **geometry)

    def activate(self, source: str) -> str:
        return self.node("LeakyRelu", f"{source}_active", source, alpha=LEAK)

    def blocks_covering(self, name: str, size: str, block: int) -> str:
        """Return ceil(size / block). The extra half keeps float rounding away from whole numbers."""
        real = self.node("Cast", f"{name}_real", size, to=TensorProto.FLOAT)
        raised = self.node("Add", f"{name}_raised", real, np.array([block - 0.5], np.float32))
        ratio = self.node("Mul", f"{name}_ratio", raised, np.array([1 / block], np.float32))
        return self.node("Cast", name, ratio, to=TensorProto.INT64)

    def tiled(self, name: str, texture: np.ndarray, size: str) -> str:
        """Repeat a square texture to [1, 1, *size]. It depends on the input's shape only, so it can be folded."""
        counts = self.blocks_covering(f"{name}_counts", size, len(texture))
        repeats = self.node("Concat", f"{name}_repeats", integers(1, 1), counts, axis=0)
        sheet = self.node("Tile", f"{name}_sheet", texture[None, None], repeats)
        return self.node("Slice", name, sheet, integers(0, 0), size, integers(2, 3))


def integers(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


def build_model(network: InkWash, brush_cells: np.ndarray, grain: np.ndarray) -> onnx.ModelProto:
    graph = GraphBuilder()
    size = graph.node("Gather", "size", graph.node("Shape", "shape", "image"), integers(2, 3))
    cells = graph.blocks_covering("cells", size, CELL_SIZE)
    shortfall = graph.node("Sub", "shortfall", graph.node("Mul", "whole_size", cells, integers(CELL_SIZE)), size)
    far_pads = graph.node("Add", "far_pads", shortfall, integers(MARGIN))
    pads = graph.node("Concat", "pads", integers(0, 0, MARGIN, MARGIN, 0, 0), far_pads, axis=0)
    crop_end = graph.node("Add", "crop_end", size, integers(OUTPUT_MARGIN))
    brush = graph.tiled("brush", brush_cells, graph.node("Add", "padded_cells", cells, integers(2 * CELL_MARGIN)))
    brush = graph.node("Mul", "brush_features", brush, network.brush_gain.detach().numpy().reshape(1, -1, 1, 1))
    paper = graph.tiled("grain", grain, size)

    padded = graph.node("Pad", "padded", "image", pads, mode="edge")
    fine = graph.activate(graph.conv("stem", padded, network.stem, network.stem_parameters()))
    coarse = graph.activate(graph.node("Add", "brushed", graph.conv("down", fine, network.down), brush))
    for name, layer in (("context1", network.context1), ("context2", network.context2)):
        coarse = graph.node("Add", f"{name}_sum", graph.activate(graph.conv(name, coarse, layer)), coarse)
    context = graph.node("DepthToSpace", "context", graph.conv("up", coarse, network.up), blocksize=2, mode="CRD")
    merged = graph.activate(graph.conv("merge", graph.node("Add", "joined", context, fine), network.merge))
    logits = graph.node("DepthToSpace", "logits", graph.conv("head", merged, network.head), blocksize=2, mode="CRD")
    cropped = graph.node("Slice", "cropped", logits, integers(OUTPUT_MARGIN, OUTPUT_MARGIN), crop_end, integers(2, 3))
    graph.node("Sigmoid", "painting", graph.node("Add", "on_paper", cropped, paper))

    image, painting = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 3, "height", "width"])
        for name in ("image", "painting")
    )
    return helper.make_model(
        helper.make_graph(graph.nodes, "ink-wash", [image], [painting], graph.constants),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
        producer_name="sentis-host",
    )


def repeat_to(texture: np.ndarray, height: int, width: int) -> Tensor:
    return torch.from_numpy(np.pad(texture, ((0, height), (0, width)), mode="wrap")[:height, :width])


@torch.no_grad()
def verify_model(model: onnx.ModelProto, network: InkWash, brush_cells: np.ndarray, grain: np.ndarray) -> None:
    """Raise unless ONNX Runtime and PyTorch agree at every checked size."""
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    for width, height in CHECKED_SIZES:
        image = torch.rand(1, 3, height, width)
        pads = (MARGIN, MARGIN + -width % CELL_SIZE, MARGIN, MARGIN + -height % CELL_SIZE)
        padded = functional.pad(image, pads, mode="replicate")
        cells = repeat_to(brush_cells, *(extent // CELL_SIZE for extent in padded.shape[2:]))
        expected = torch.sigmoid(network(padded, cells)[..., :height, :width] + repeat_to(grain, height, width))
        (actual,) = session.run(None, {"image": image.numpy()})
        np.testing.assert_allclose(actual, expected.numpy(), atol=1e-4, strict=True)
