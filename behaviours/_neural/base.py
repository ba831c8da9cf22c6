"""The behaviour that puts a camera's picture through a model."""

import dataclasses
from collections.abc import Callable
from contextlib import ExitStack
from typing import ClassVar, Literal

from engine import Camera, Color, Debug, Graphics, MonoBehaviour, RenderTexture
from sentis import BackendType, Model, ModelAsset, ModelLoader, TensorLayout, TextureFilter, TextureFit

from .feed import Feed, InputFields

Defer = Callable[[Callable[[], None]], object]
"""Takes a function to call when the behaviour is disabled."""


class NeuralBehaviour(MonoBehaviour):
    """It uses only OnEnable, OnRenderImage, OnDisable and OnValidate, so a subclass may have the others to itself.

    The stock classes also list MonoBehaviour as a base: the schema finds behaviours by parsing top-level files.
    """

    modelAsset: ModelAsset
    backend: BackendType = BackendType.GPUCompute
    inputRange: tuple[float, float] | None = None
    """What black and white are to the model. By default as its metadata says, or 0 and 1 (255 for whole numbers)."""
    mean: float | tuple[float, ...] = 0.0
    """After the range, the model gets (value - mean) / std. Lists are in the model's order of channels."""
    std: float | tuple[float, ...] = 1.0
    channelOrder: Literal["RGB", "BGR"] | None = None
    """By default as the model's metadata says, or RGB."""
    layout: TensorLayout | None = None
    inputSize: Literal["Frame"] | tuple[int, int] | None = None
    """A width and height, or the frame's own, in place of the size that the model declares."""
    fit: TextureFit = TextureFit.Stretch
    inputFilter: TextureFilter = TextureFilter.Bilinear
    """Average keeps thin lines where the picture is much larger than the model's input."""
    letterboxColor: Color = Color(114 / 255, 114 / 255, 114 / 255)
    outputName: str | None = None

    _finest_step: ClassVar[int] = 32
    """A size that the model leaves open is the frame's, to a multiple of this: most networks halve it five times."""
    _set_up_fields: ClassVar[tuple[str, ...]] = ()
    """Those whose values `_set_up` keeps, so that it must run again when one changes."""
    _held: ExitStack | None = None
    _set_up_with: list[object] | None = None

    def OnEnable(self) -> None:
        self._check_fields()
        self._set_up_with = self._model_fields()
        if not self.GetComponent(Camera):
            Debug.LogWarning(f"{self!r} works on a camera's picture, but that object has no Camera. Move it to one.")
        model = ModelLoader.Load(self.modelAsset)
        fields = InputFields(*(getattr(self, each.name) for each in dataclasses.fields(InputFields)))
        with ExitStack() as held:
            self._feed = Feed(model, self.backend, fields, self._finest_step)
            held.callback(self._feed.close)
            self._worker = self._feed.worker
            self._set_up(model, held.callback)
            self._feed.warm_up_if_size_is_fixed()
            self._held = held.pop_all()

    def OnRenderImage(self, source: RenderTexture, destination: RenderTexture) -> None:
        if self._held:
            self._render_picture(source, destination)
        else:
            Graphics.Blit(source, destination)

    def OnDisable(self) -> None:
        if self._held:
            self._held.close()
        self._held = None

    def OnValidate(self) -> None:
        if not self.isActiveAndEnabled:
            return
        try:
            self._check_fields()
        except ValueError:
            self.OnDisable()  # It rests until the value is mended, as it would have after loading.
            raise
        if not self._held or self._model_fields() != self._set_up_with:
            self.OnDisable()
            self.OnEnable()

    def _check_fields(self) -> None:
        """Refuses values that are wrong whatever the model."""

    def _model_fields(self) -> list[object]:
        names = ("modelAsset", "backend", "outputName", *(each.name for each in dataclasses.fields(InputFields)))
        return [getattr(self, name, None) for name in (*names, *self._set_up_fields)]

    def _set_up(self, model: Model, on_disable: Defer) -> None:
        """Checks the model's outputs, and makes what `_render_picture` needs."""
        raise NotImplementedError

    def _render_picture(self, source: RenderTexture, destination: RenderTexture) -> None:
        raise NotImplementedError
