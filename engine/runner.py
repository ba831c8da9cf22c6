"""The frame loop of a whole process, with its ways out."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

import numpy as np
from numpy.typing import NDArray

from engine.errors import UserError
from engine.loading.scene_file import SceneFile
from engine.objects.world import World
from engine.player import Player, Settings
from engine.services import Time

KILLED_BY_SIGNAL = 128
QUIT_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def run(scene: SceneFile, settings: Settings, *, frames: int | None, screenshot: Path | None) -> int:
    """Plays the scene until something ends it, and returns the exit code."""
    window = None
    if not settings.headless:
        from engine.graphics.window import Window  # A headless run never loads pygame.

        window = Window(scene.path.stem, settings.size or scene.size)
    player = Player(scene, settings)
    with _quitting_on_signals(player.world), player:
        while not (player.finished or Time.frameCount == frames or (window and window.was_closed())):
            player.step(window.wait_for_next_frame(settings.fps) if window else None)
            if window:
                window.show(player.screen)
        if screenshot and not player.failed:
            _save(player.screenshot(), screenshot)
    return 1 if player.failed else player.world.exit_code or 0


@contextmanager
def _quitting_on_signals(world: World) -> Iterator[None]:
    """A signal lets the frame finish. A second Ctrl-C breaks into a script that is stuck."""

    def quit_or_interrupt(number: int, frame: FrameType | None) -> None:
        if number == signal.SIGINT and world.exit_code == KILLED_BY_SIGNAL + number:
            raise KeyboardInterrupt
        world.exit_code = KILLED_BY_SIGNAL + number

    # Under nohup, a closed terminal must not end the run.
    heard = [each for each in QUIT_SIGNALS if each.name != "SIGHUP" or signal.getsignal(each) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, quit_or_interrupt) for number in heard}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _save(pixels: NDArray[np.uint8], path: Path) -> None:
    from PIL import Image

    try:
        Image.fromarray(pixels).convert("RGBA" if path.suffix.lower() == ".png" else "RGB").save(path)
    except (OSError, ValueError) as error:
        raise UserError(f"The screenshot could not be saved as {path}: {error}.") from None
