"""Saving a run's frames as a video, a GIF or numbered pictures."""

import os
import re
import secrets
import shutil
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from engine.base.errors import UserError
from engine.base.pictures import Pixels, fit_picture
from engine.base.replacing import replace_file
from engine.frame.application import Debug
from engine.media.clips import is_loaded
from engine.media.encoders import Encoder, GifEncoder, Mp4Encoder, PngEncoder
from engine.media.live_texture import LOWEST_RATE, checked_amount
from engine.media.sources import needing_pyav

FileEncoder = type[Mp4Encoder] | type[GifEncoder]
FILE_ENCODERS: dict[str, FileEncoder] = {".mp4": Mp4Encoder, ".gif": GifEncoder}
NUMBER = re.compile(r"%(?:0\d+)?d")
FRAMES_WAITING = 4


@dataclass(frozen=True)
class _Destination:
    folder: Path
    name: str
    """A file's, or a pattern for numbered pictures."""
    encoder: FileEncoder | None = None

    def refuse_if_playing(self) -> None:
        if is_loaded(target := self.folder / self.name if self.encoder else self.folder):
            raise UserError(f"The scene plays {target}, so recording there would overwrite it. Choose another name.")


def check_destination(path: Path) -> None:
    """Raises a UserError if a recording could not be saved there. It changes nothing."""
    _checked_destination(path)


class Recording:
    """Frames go to a hidden folder beside the destination, and move there only once they make a playable whole."""

    def __init__(self, path: Path, fps: float) -> None:
        self._path, self._destination = path, _checked_destination(path)
        self._fps = checked_amount("A recording's fps", fps, low=LOWEST_RATE)
        self._size: tuple[int, int] | None = None
        self._thread = ThreadPoolExecutor(1, "recording")
        self._jobs: deque[Future[None]] = deque()
        self._staging: Path | None = None
        self._encoder: Encoder | None = None
        self._failure: Exception | None = None
        self._count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # On the thread, so that another Ctrl-C cannot leave the file half made.
        finished = self._thread.submit(self._finish)
        self._thread.shutdown()
        finished.result()
        if error is None:
            self._raise_failure()
        elif self._failure and error.__cause__ is not self._failure:
            Debug.LogError(self._explain(self._failure))

    def add(self, pixels: Pixels) -> None:
        """Takes height x width x RGBA bytes, top row first. A frame of another size is fitted into the first one's."""
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 4 or not pixels.size:
            raise ValueError(f"A frame is height x width x 4 bytes, not {pixels.dtype} shaped {pixels.shape}.")
        if self._size is None:
            self._destination.refuse_if_playing()  # The scene has been built by now.
            self._size = pixels.shape[1], pixels.shape[0]
        if len(self._jobs) == FRAMES_WAITING:
            self._jobs.popleft().result()
        self._raise_failure()
        self._jobs.append(self._thread.submit(self._write, pixels.copy(), self._size))

    def _write(self, pixels: Pixels, size: tuple[int, int]) -> None:
        if self._failure:
            return
        try:
            self._encoder = self._encoder or self._begin(size)
            self._encoder.write(fit_picture(pixels, size))
            self._count += 1
        except Exception as error:
            self._failure = error

    def _begin(self, size: tuple[int, int]) -> Encoder:
        destination = self._destination
        # Not mkdtemp: on Windows its files would stay closed to other users after they are moved.
        staging = destination.folder / f".recording-{secrets.token_hex(4)}"
        staging.mkdir(parents=True)
        self._staging = staging
        if destination.encoder:
            return destination.encoder(self._staging / destination.name, size, self._fps)
        return PngEncoder(self._staging, destination.name)

    def _finish(self) -> None:
        if self._staging is None:
            return
        try:
            if self._encoder:
                with closing(self._encoder):
                    self._raise_failure()
                    self._encoder.finish()
        except Exception as error:
            self._failure = self._failure or error
        if self._failure:
            shutil.rmtree(self._staging, ignore_errors=True)
        else:
            self._move_into_place(self._staging)

    def _move_into_place(self, staging: Path) -> None:
        folder, name = self._destination.folder, self._destination.name
        try:
            for file in list(staging.iterdir()):
                replace_file(file, folder / file.name)
            staging.rmdir()
        except OSError as error:
            raise UserError(f"{self._explain(error)} What was recorded is in {staging}.") from None
        if not self._destination.encoder and (older := folder / (name % (self._count + 1))).exists():
            Debug.LogWarning(f"{older} and the pictures after it are left from an earlier, longer recording.")

    def _raise_failure(self) -> None:
        if self._failure:
            raise UserError(self._explain(self._failure)) from self._failure

    def _explain(self, error: Exception) -> str:
        return f"The recording could not be saved as {self._path}: {getattr(error, 'strerror', None) or error}."


def _checked_destination(path: Path) -> _Destination:
    destination = _destination(path)
    folder = destination.folder
    if destination.encoder and not folder.is_dir():
        raise UserError(f"There is no folder {folder} to record {path.name} in. Make it, or correct the path.")
    existing = next(each for each in (folder, *folder.parents) if each.exists())
    if not existing.is_dir():
        raise UserError(f"{existing} is a file, so pictures cannot be recorded in it. Choose another name.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise UserError(f"{existing} cannot be written to, so {path} cannot be recorded. Choose another folder.")
    if destination.encoder is Mp4Encoder:
        with needing_pyav("Recording an MP4"):
            import av  # noqa: F401
    destination.refuse_if_playing()
    return destination


def _destination(path: Path) -> _Destination:
    suffix, whole = path.suffix.lower(), path.resolve()
    if suffix in FILE_ENCODERS:
        if path.is_dir():
            raise UserError(f"{path} is a folder, so a recording cannot take its name. Choose another.")
        return _Destination(whole.parent, whole.name, FILE_ENCODERS[suffix])
    if path.is_dir() or not (suffix or NUMBER.search(path.name)):
        return _Destination(whole, "%04d.png")
    if suffix != ".png":
        raise UserError(f"{path} cannot be recorded. Name an .mp4, a .gif, pictures like frames/%04d.png, or a folder.")
    numbers = NUMBER.findall(path.stem) or ["%04d"]
    if len(numbers) > 1:
        raise UserError(f"{path} has {len(numbers)} places for the frame's number. Give it one, as in frames/%04d.png.")
    before, _, after = path.stem.partition(numbers[0])
    return _Destination(whole.parent, f"{before.replace('%', '%%')}{numbers[0]}{after.replace('%', '%%')}{path.suffix}")
