"""Drawing and controls for OnGUI."""

import math
import sys
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from engine.base.idioms import NamedEnum
from engine.base.statics import StaticClass, static_property
from engine.graphics.screen import target_or_screen
from engine.graphics.textures import Texture
from engine.gui import theme
from engine.gui.arguments import ColorLike, RectLike, as_color, as_colors, as_member, as_points, as_rect, as_sizes
from engine.gui.canvas import Paragraph
from engine.gui.frame import Interface, current_pass
from engine.gui.pointer import Touch, flipped
from engine.input.devices import this_frame
from engine.maths.color import Color
from engine.maths.rect import Rect
from engine.maths.vector import Vector2, clamp01


class TextAnchor(NamedEnum):
    """Where text sits in its rectangle."""

    UpperLeft = 0
    UpperCenter = 1
    UpperRight = 2
    MiddleLeft = 3
    MiddleCenter = 4
    MiddleRight = 5
    LowerLeft = 6
    LowerCenter = 7
    LowerRight = 8

    @property
    def as_fractions(self) -> tuple[float, float]:
        """How far across and down, from 0 to 1."""
        return self.value % 3 / 2, self.value // 3 / 2


class ScaleMode(NamedEnum):
    """How a texture fills a rectangle of another shape."""

    StretchToFill = 0
    ScaleAndCrop = 1
    ScaleToFit = 2


def _set_color(color: Color) -> None:
    current_pass().canvas.tint = as_color(color)


def _set_scale(scale: float) -> None:
    if not 0 < scale < math.inf:
        raise ValueError(f"GUI.scale is a number above 0, not {scale!r}.")
    current_pass().canvas.scale = float(scale)


def _mouse_position() -> Vector2:
    canvas = current_pass().canvas
    return flipped(this_frame().position or Vector2.zero, canvas.target.height) / canvas.scale


def _is_mouse_over_control() -> bool:
    position = this_frame().position
    return Interface.current().pointer.is_over_control(position and flipped(position, target_or_screen(None).height))


class GUI(metaclass=StaticClass):
    """Draws over the finished picture from OnGUI, in pixels from the top left. Later calls cover earlier ones.

    A position is a Rect or `(x, y, width, height)`. A colour is a Color, numbers from 0 to 1, or text such as "#f80".
    """

    color: Color = static_property(lambda: current_pass().canvas.tint, _set_color)
    """Multiplies the colours of all that follows. Each OnGUI starts with white."""
    scale: float = static_property(lambda: current_pass().canvas.scale, _set_scale)
    """Multiplies the positions and sizes of all that follows. Each OnGUI starts with 1. See `Screen.scale`."""
    mousePosition: Vector2 = static_property(_mouse_position)
    """The mouse in GUI's coordinates."""
    isMouseOverControl: bool = static_property(_is_mouse_over_control)
    """Whether the mouse is on a Box or a control, or is dragging one. This alone also works in Update."""

    @staticmethod
    def Label(
        position: RectLike,
        text: object,
        *,
        fontSize: float = theme.FONT_SIZE,
        color: ColorLike = theme.TEXT,
        anchor: TextAnchor | str = TextAnchor.UpperLeft,
        background: ColorLike | None = None,
        wordWrap: bool = False,
        font: str | Path | None = None,
    ) -> None:
        """Text is never clipped, so a rectangle of no size is a point to anchor it to. `background` hugs the text."""
        canvas, rect = current_pass().canvas, as_rect(position)
        across, down = fractions = as_member(anchor, TextAnchor).as_fractions
        side, top = (0, 0) if background is None else (round(fontSize * 0.4), round(fontSize * 0.15))
        inner = Rect(rect.x + side, rect.y + top, rect.width - 2 * side, rect.height - 2 * top)
        paragraph = _paragraph(text, fontSize, font, inner.width if wordWrap else None)
        if background is not None:
            width, height = paragraph.width + 2 * side, paragraph.height + 2 * top
            plate = Rect(rect.x + (rect.width - width) * across, rect.y + (rect.height - height) * down, width, height)
            canvas.rectangle(plate, as_color(background), radius=fontSize / 4)
        canvas.text(paragraph, inner, fractions, as_color(color))

    @staticmethod
    def CalcSize(
        text: object, *, fontSize: float = theme.FONT_SIZE, width: float | None = None, font: str | Path | None = None
    ) -> Vector2:
        """The size of a Label's text, wrapped to `width` if that is given."""
        paragraph = _paragraph(text, fontSize, font, width)
        return Vector2(math.ceil(paragraph.width), paragraph.height)

    @staticmethod
    def Box(position: RectLike, text: object = "") -> None:
        """A panel, with a title. It shields the controls that it covers from the mouse."""
        _touch(rect := as_rect(position), takes_clicks=False)
        theme.draw_box(current_pass().canvas, rect, str(text))

    @staticmethod
    def Button(position: RectLike, text: object) -> bool:
        """True once for each click, when the mouse button comes up."""
        touch = _touch(rect := as_rect(position))
        theme.draw_button(current_pass().canvas, rect, str(text), touch)
        return touch.clicked

    @staticmethod
    def Toggle(position: RectLike, value: bool, text: object = "") -> bool:
        """A check box. It returns the new value."""
        touch = _touch(rect := as_rect(position))
        value = bool(value) != touch.clicked
        theme.draw_toggle(current_pass().canvas, rect, str(text), value, touch)
        return value

    @staticmethod
    def HorizontalSlider(position: RectLike, value: float, leftValue: float, rightValue: float) -> float:
        """Returns the new value, which is `value` itself unless the slider is being dragged."""
        canvas, span = current_pass().canvas, rightValue - leftValue
        touch = _touch(rect := as_rect(position))
        if touch.dragged_to:
            along = clamp01(theme.slider_fraction(rect, touch.dragged_to.x / canvas.scale))
            value = leftValue * (1 - along) + rightValue * along
        fraction = (value - leftValue) / span if span else 0
        theme.draw_slider(canvas, rect, 0 if math.isnan(fraction) else clamp01(fraction), touch)
        return value

    @staticmethod
    def DrawTexture(
        position: RectLike,
        image: Texture,
        scaleMode: ScaleMode | str = ScaleMode.StretchToFill,
        alphaBlend: bool = True,
        *,
        color: ColorLike = Color.white,
    ) -> Rect:
        """Returns where the whole image lies, before any cropping. One channel shows as grey."""
        canvas, rect, mode = current_pass().canvas, as_rect(position), as_member(scaleMode, ScaleMode)
        if not isinstance(image, Texture):
            raise TypeError(f"DrawTexture takes a Texture, not {type(image).__name__}.")
        if image is canvas.target or image.pixel_format.dtype is np.int32:
            raise ValueError(f"{image!r} is the screen itself, or holds integers. Copy it to another texture first.")
        whole, shown = rect, Rect(0, 0, 1, 1)
        if mode is not ScaleMode.StretchToFill and rect.width > 0 and rect.height > 0:
            zoom = (min if mode is ScaleMode.ScaleToFit else max)(rect.width / image.width, rect.height / image.height)
            whole = _centered(rect, image.width * zoom, image.height * zoom)
            shown = _centered(shown, min(rect.width / whole.width, 1), min(rect.height / whole.height, 1))
        canvas.picture(whole if mode is ScaleMode.ScaleToFit else rect, image, shown, as_color(color), blend=alphaBlend)
        return whole

    @staticmethod
    def DrawRect(
        position: RectLike, color: ColorLike = Color.white, *, borderWidth: float = 0, borderRadius: float = 0
    ) -> None:
        """Fills the rectangle, or with a `borderWidth` outlines it on the inside."""
        current_pass().canvas.rectangle(as_rect(position), as_color(color), max(borderRadius, 0), borderWidth)

    @staticmethod
    def DrawLine(start: ArrayLike, end: ArrayLike, color: ColorLike = Color.white, width: float = 2) -> None:
        GUI.DrawLines(np.array([start, end]), as_color(color), width)

    @staticmethod
    def DrawLines(points: ArrayLike, color: ColorLike | ArrayLike = Color.white, width: ArrayLike = 2) -> None:
        """A path through (N, 2) points, or (N, 2, 2) separate lines. Colour and width may be given for each line."""
        given = as_points(points, or_pairs=True)
        starts, ends = (given[:-1], given[1:]) if given.ndim == 2 else (given[:, 0], given[:, 1])
        current_pass().canvas.strokes(starts, ends, as_colors(color, len(starts)), as_sizes(width, len(starts)))

    @staticmethod
    def DrawPoints(points: ArrayLike, color: ColorLike | ArrayLike = Color.white, size: ArrayLike = 4) -> None:
        """Dots `size` across at (N, 2) points. Colour and size may be given for each."""
        given = as_points(points)
        current_pass().canvas.strokes(given, given, as_colors(color, len(given)), as_sizes(size, len(given)))


def _touch(rect: Rect, *, takes_clicks: bool = True) -> Touch:
    """A control is known by the call that makes it, so it keeps a drag while it moves or others come and go."""
    caller, now = sys._getframe(2), current_pass()  # noqa: SLF001
    area = Rect(*(part * now.canvas.scale for part in rect))
    return now.pointer.touch((caller.f_code, caller.f_lineno), area, takes_clicks=takes_clicks)


def _paragraph(text: object, size: float, font: str | Path | None, width: float | None) -> Paragraph:
    file = None if font is None else Path(font)
    return current_pass().canvas.set_text(str(text), size, file, math.inf if width is None else width)


def _centered(rect: Rect, width: float, height: float) -> Rect:
    return Rect(rect.x + (rect.width - width) / 2, rect.y + (rect.height - height) / 2, width, height)
