"""Pausing a scene, and playing it a frame at a time."""

from engine.audio.sound import Sound
from engine.frame.clock import Time
from engine.gui.frame import Interface
from engine.input.devices import Devices
from engine.rendering.renderer import Renderer


class Playback:
    def __init__(self) -> None:
        self.is_paused = self._steps = False

    def toggle(self) -> None:
        self.is_paused = not self.is_paused

    def step(self) -> None:
        self.is_paused = self._steps = True

    def lets_a_frame_pass(self) -> bool:
        """A scene that has just restarted gets its first, or there would be nothing to see."""
        steps, self._steps = self._steps, False
        if steps or not self.is_paused or Time.frameCount == 0:
            return True
        if (sound := Sound.current()).is_used:
            sound.use().hold()
        return False


def draw_paused_frame() -> None:
    """Of the scripts, only OnRenderImage and OnGUI run. They get no input, or the last click would count again."""
    with Devices.set_aside():
        Renderer.current().draw_again()
        Interface.current().call_on_gui()
