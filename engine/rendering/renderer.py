"""Draws a frame: each camera's view, then its chain of image effects."""

from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

from engine.base.errors import GraphicsError
from engine.frame import run_state
from engine.frame.application import Debug
from engine.frame.debug_lines import DebugLines
from engine.frame.subsystem import Phase, PhaseSteps, Subsystem
from engine.graphics.blit import blit
from engine.graphics.commands import Graphics
from engine.graphics.device import device, device_if_open
from engine.graphics.screen import Output
from engine.graphics.textures import RenderTexture, RenderTextureFormat
from engine.gui.canvas import was_last_drawn_by_gui
from engine.maths.color import Color
from engine.maths.rect import Rect
from engine.objects.attachment import lifecycle_of
from engine.objects.lifecycle import Lifecycle
from engine.objects.world import World
from engine.rendering.camera import Camera, CameraClearFlags, enabled_cameras
from engine.rendering.view import Frame, draw_view, write_distances
from engine.rendering.workspace import Workspace

DEPTH_BITS = 24


class Renderer(Subsystem):
    """Its textures get their memory on first use, so a scene with no camera needs no driver."""

    def __init__(self) -> None:
        self.screen = RenderTexture(1, 1, DEPTH_BITS)
        self._scratch, self._workspace = _Scratch(), Workspace()
        self._idle_effects: set[str] = set()
        self._frame: Frame | None = None

    def steps(self) -> PhaseSteps:
        return {Phase.PREPARE: self._require_driver, Phase.RENDER: self._draw}

    def end(self) -> None:
        self.screen.Release()
        self._frame = None
        self._scratch, self._workspace = _Scratch(), Workspace()
        RenderTexture.active = None

    def resize(self, width: int, height: int) -> None:
        """`screen` stays the same object, so scripts and command buffers that hold it follow."""
        if (width, height) == (self.screen.width, self.screen.height):
            return
        earlier = self.screen.made_surface
        self.screen.resize_lazily(width, height)
        if earlier and not was_last_drawn_by_gui(earlier):  # A script may have drawn its picture only once.
            blit(earlier, self.screen.gpu_surface(), self.screen.filterMode)

    def _require_driver(self) -> None:
        """Says that a camera has no driver before a script's worker falls back to a CPU that could not help."""
        if enabled_cameras(World.current()):
            device()

    def _draw(self) -> None:
        world, output = World.current(), Output.current()
        queued, output.queued = output.queued, []
        self._frame = Frame(world, queued, DebugLines.current().take_for_frame(), self._workspace)
        self.draw_again()

    def draw_again(self) -> None:
        """The world as it is now, with the instances and debug lines of the latest frame."""
        if not (frame := self._frame):
            return
        cameras = sorted(frame.world.running(Camera), key=lambda camera: camera.depth)
        first_on_screen = next((camera for camera in cameras if camera.targetTexture is None), None)
        if first_on_screen and not self._fills_screen(first_on_screen):
            self.screen.gpu_surface().clear(tuple(Color.black))  # Or the rest would show earlier frames.
        shares_depth = any(camera.clearFlags is CameraClearFlags.Nothing for camera in cameras)
        for camera in cameras:
            if camera.isActiveAndEnabled:  # An earlier camera's effect may have turned it off.
                _reporting(camera, partial(self._draw_camera, frame, camera, shares_depth))
        self._scratch.release_unused()
        self._workspace.release_unused()

    def _fills_screen(self, camera: Camera) -> bool:
        return camera.targetTexture is None and camera.pixelRect == Rect(0, 0, self.screen.width, self.screen.height)

    def _draw_camera(self, frame: Frame, camera: Camera, shares_depth: bool) -> None:
        x, y, *size = map(int, camera.pixelRect)
        if not all(size):
            return
        target = camera.targetTexture or self.screen
        lifecycles = (lifecycle_of(component) for component in camera.gameObject.component_list)
        effects = [each for each in lifecycles if each.running and each.started and each.method("OnRenderImage")]
        # A target texture is never drawn into directly: it may have no depth buffer, or be in view itself.
        stages = [self._scratch.get(camera, size, target.format, index % 2) for index in range(len(effects) + 1)]
        if self._fills_screen(camera):
            stages[-1] = target
        view = stages[0].gpu_surface()
        if stages[0] is not target and camera.clearFlags is not CameraClearFlags.SolidColor:
            view.clear_depth()
            view.paste(target.gpu_surface(), -x, -y, depth=shares_depth)
        _reporting(camera, partial(draw_view, frame, camera, view))
        if stages[0] is not target and shares_depth:
            target.gpu_surface().paste(view, x, y, color=False, depth=True)
        with camera.offering_depth(partial(write_distances, frame, camera, view)):
            for effect, source, destination in zip(effects, stages, stages[1:], strict=False):
                if not (effect.running and self._apply(effect, source, destination)):
                    Graphics.Blit(source, destination)
        if stages[-1] is not target:
            target.gpu_surface().paste(stages[-1].gpu_surface(), x, y)

    def _apply(self, effect: Lifecycle, source: RenderTexture, destination: RenderTexture) -> bool:
        """Whether the effect filled `destination`."""
        surface = destination.gpu_surface()
        writes = surface.writes
        if not effect.call("OnRenderImage", source, destination):
            return False
        if surface.writes != writes or destination.gpu_surface() is not surface:
            return True
        if (name := type(effect.component).__name__) not in self._idle_effects:
            self._idle_effects.add(name)
            Debug.LogWarning(
                f"{name}.OnRenderImage on {effect.owner.name!r} wrote nothing to `destination`, so the picture passes "
                "through unchanged. End it with Graphics.Blit(source, destination), or draw a result there."
            )
        return False


class _Scratch:
    """The textures between effects. A camera keeps the same ones at any size, as a command buffer may hold them."""

    def __init__(self) -> None:
        self._textures: WeakKeyDictionary[Camera, dict[object, RenderTexture]] = WeakKeyDictionary()
        self._earlier: set[RenderTexture] = set()
        self._used: set[RenderTexture] = set()

    def get(self, camera: Camera, size: Sequence[int], format: RenderTextureFormat, slot: int) -> RenderTexture:
        """The one in slot 0 has a depth buffer."""
        own = self._textures.setdefault(camera, {})
        if (format, slot) not in own:
            own[format, slot] = RenderTexture(1, 1, 0 if slot else DEPTH_BITS, format)
        self._used.add(texture := own[format, slot])
        texture.resize_lazily(*size)
        return texture

    def release_unused(self) -> None:
        for texture in self._earlier - self._used:
            texture.Release()
        self._earlier, self._used = self._used, set()


def _reporting(camera: Camera, draw: partial[None]) -> None:
    try:
        draw()
    except Exception as error:  # A script left something that cannot be drawn, which must not close a window.
        if isinstance(error, GraphicsError) and not device_if_open():
            raise
        run_state.running_frames().failures.report(error, f"the {camera!r}")
