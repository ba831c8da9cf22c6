"""The frame loop of a whole process, and what it saves."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from engine.app.screenshots import save_screenshot
from engine.app.session import Session
from engine.app.stopping import Stage, Stopping
from engine.audio.sound import Sound
from engine.base.outputs import check_output, spare_name
from engine.base.pictures import Pixels
from engine.base.pipes import CLOSED_PIPE
from engine.frame.application import Debug
from engine.media.samples import Samples
from engine.media.sources import video_endings

AddFrame = Callable[[Pixels, Samples | None], None]


class Run:
    """Outputs take their names only after the shutdown, as until then a script may still fail, or read one of them."""

    def __init__(self, session: Session, stopping: Stopping, frames: int | None) -> None:
        self._session, self._stopping, self._frames = session, stopping, frames
        self._is_whole = False

    def play(self, screenshot: Path | None, record: Path | None) -> int:
        """Until something ends the run. It then shuts the scene down, and returns the exit code."""
        session, stopping = self._session, self._stopping
        outputs = ExitStack()
        with stopping.playing(session.Dispose, outputs.close), outputs:
            try:
                if screenshot:
                    check_output(screenshot := screenshot.absolute())  # A script may change the working folder.
                reached_end = self._play_frames(outputs.enter_context(self._recording(record)) if record else None)
                if screenshot and not session.player.failed:
                    outputs.callback(self._save_screenshot, session.player.screenshot(), screenshot)
            finally:
                stopping.begin(Stage.SHUTTING_DOWN)
                try:
                    session.Dispose()
                finally:
                    stopping.begin(Stage.SAVING)
            ending = session.player.frames
            self._is_whole = reached_end and not (ending.failures.errors or ending.exit_code)
        return 1 if session.player.failed else ending.exit_code or 0

    def _play_frames(self, add_frame: AddFrame | None) -> bool:
        """False if it was stopped short of its end. Where no end is set, a signal is the way to finish."""
        session, played = self._session, 0
        follows_videos = add_frame and self._frames is None and session.settings.headless
        while played != self._frames and not session.is_over():
            if exit_code := self._stopping.exit_code:
                has_end = self._frames or (follows_videos and video_endings())
                return bool(played) and not has_end and exit_code != CLOSED_PIPE
            session.step()
            if not session.has_advanced:
                continue
            played += 1
            if add_frame and not session.player.failed:
                if follows_videos and played > 1 and (endings := video_endings()) and all(endings):
                    break
                sound = Sound.current()
                add_frame(session.player.screenshot(), sound.frame_samples() if sound.is_used else None)
        return True

    def _save_screenshot(self, pixels: Pixels, path: Path) -> None:
        if self._session.player.failed:
            return
        if self._is_whole or not path.exists():
            save_screenshot(pixels, path)
        else:
            save_screenshot(pixels, spare := spare_name(path))
            Debug.LogWarning(f"The run did not end well, so {path} is as it was. The last frame is in {spare}.")

    @contextmanager
    def _recording(self, path: Path) -> Iterator[AddFrame]:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

        from engine.media.recording import Recording

        console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
        clock = TimeRemainingColumn(elapsed_when_finished=True)
        # Redirected, Debug.Log would go to standard error.
        progress = Progress(*columns, clock, console=console, redirect_stdout=False, redirect_stderr=False)
        with Recording(path, self._session.settings.fps) as recording, progress:
            task = progress.add_task(f"Recording {path}", total=self._frames)

            def add_frame(pixels: Pixels, sound: Samples | None) -> None:
                recording.add(pixels, sound)
                progress.advance(task)

            yield add_frame
            recording.is_whole = self._is_whole
