"""The frame loop of a whole process, with its ways out."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FrameType

from engine.app.player import Player
from engine.app.screenshots import save_screenshot
from engine.app.session import Session
from engine.media.sources import videos_have_ended

KILLED_BY_SIGNAL = 128
QUIT_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


def run(session: Session, *, frames: int | None, screenshot: Path | None, record: Path | None) -> int:
    """Plays until something ends the run, shuts the scene down, and returns the exit code."""
    with _hearing_signals() as heard, ExitStack() as stack:
        stack.enter_context(session)
        add_frame = stack.enter_context(_recording(record, session.settings.fps, frames)) if record else None
        played = 0
        while not (heard or played == frames or session.is_over()):
            session.step()
            played += 1
            if add_frame and not session.player.failed:
                if frames is None and session.settings.headless and played > 1 and videos_have_ended():
                    break
                add_frame(session.player)
        if screenshot and not session.player.failed:
            save_screenshot(session.player.screenshot(), screenshot)
    if session.player.failed:
        return 1
    return KILLED_BY_SIGNAL + heard[0] if heard else session.player.frames.exit_code or 0


@contextmanager
def _hearing_signals() -> Iterator[list[int]]:
    """A signal lets the frame finish. The same one again breaks into a script that is stuck."""
    heard: list[int] = []

    def note_or_interrupt(number: int, frame: FrameType | None) -> None:
        if number in heard and signal.Signals(number).name != "SIGHUP":
            raise Interrupted(number)
        heard.append(number)

    # Under nohup, a closed terminal must not end the run.
    wanted = [each for each in QUIT_SIGNALS if each.name != "SIGHUP" or signal.getsignal(each) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, note_or_interrupt) for number in wanted}
    try:
        yield heard
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


class Interrupted(KeyboardInterrupt):
    """Its argument is the signal."""


@contextmanager
def _recording(path: Path, fps: float, frames: int | None) -> Iterator[Callable[[Player], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    from engine.media.recording import Recording

    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    clock = TimeRemainingColumn(elapsed_when_finished=True)
    # Redirected, Debug.Log would go to standard error.
    with Progress(*columns, clock, console=console, redirect_stdout=False, redirect_stderr=False) as progress:
        task = progress.add_task(f"Recording {path}", total=frames)
        with Recording(path, fps) as recording:

            def add_frame(player: Player) -> None:
                recording.add(player.screenshot())
                progress.advance(task)

            yield add_frame
