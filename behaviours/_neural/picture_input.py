"""Works out how a model wants its picture."""

from dataclasses import dataclass

from sentis import DataType, DynamicTensorShape, Functional, FunctionalGraph, Model, TensorLayout, TensorShape

OPEN = -1
CHANNEL_COUNTS = (1, 3, 4)


@dataclass(frozen=True)
class PictureInput:
    layout: TensorLayout
    batch: int
    channels: int
    width: int
    """OPEN where the model takes any, and so is the height."""
    height: int
    has_batch_axis: bool
    takes_bytes: bool

    @staticmethod
    def of(model: Model, layout: TensorLayout | None) -> "PictureInput":
        if len(model.inputs) != 1:
            inputs = ", ".join(f"{each.name!r} {each.shape}" for each in model.inputs) or "none"
            raise ValueError(f"Set modelAsset to a model whose only input is a picture. This one's inputs: {inputs}.")
        (declared,) = model.inputs
        seen = f"The model's input {declared.name!r} has the shape {declared.shape}"
        sizes = [OPEN] * 4 if declared.shape.isRankDynamic else declared.shape.ToIntArray()
        if len(sizes) not in (3, 4):
            raise ValueError(f"{seen}, which is no picture. Set modelAsset to a model that takes one.")
        batch, first, middle, last = [1, *sizes][-4:]
        layout = layout or _layout(first, last, seen)
        channels, height, width = (first, middle, last) if layout is TensorLayout.NCHW else (last, first, middle)
        if channels not in (OPEN, *CHANNEL_COUNTS):
            raise ValueError(f"{seen}, so as {layout} it has {channels} channels, not 1, 3 or 4. Change layout.")
        channels = 3 if channels == OPEN else channels
        takes_bytes = declared.dataType is not DataType.Float
        return PictureInput(layout, max(batch, 1), channels, width, height, len(sizes) == 4, takes_bytes)

    def sizes(self, width: int, height: int) -> list[int]:
        planes = self.layout is TensorLayout.NCHW
        return [self.batch, *((self.channels, height, width) if planes else (height, width, self.channels))]

    def shape(self, width: int, height: int) -> TensorShape:
        return TensorShape(self.sizes(width, height))

    def open_size(self, model: Model) -> None:
        model.inputs[0].shape = DynamicTensorShape(self.sizes(OPEN, OPEN)[0 if self.has_batch_axis else 1 :])

    def adapted(self, model: Model) -> Model:
        """A model that takes what TextureConverter gives: floats, of rank 4."""
        if self.has_batch_axis and not self.takes_bytes:
            return model
        graph = FunctionalGraph()
        picture = graph.AddInput(DataType.Float, self.sizes(OPEN, OPEN))
        picture = picture if self.has_batch_axis else picture[0]
        results = Functional.Forward(model, picture.Round().Int() if self.takes_bytes else picture)
        for result, declared in zip(results, model.outputs, strict=True):
            graph.AddOutput(result, declared.name)
        return graph.Compile()


def _layout(first: int, last: int, seen: str) -> TensorLayout:
    if first in CHANNEL_COUNTS and last in CHANNEL_COUNTS and first != 3:
        raise ValueError(f"{seen}, so its channels could be first or last. Set layout to NCHW or NHWC.")
    for counts in (CHANNEL_COUNTS, (OPEN,)):
        if first in counts or last in counts:
            return TensorLayout.NCHW if first in counts else TensorLayout.NHWC
    raise ValueError(f"{seen}, with no axis of 1, 3 or 4 channels. Set modelAsset to a model that takes a picture.")
