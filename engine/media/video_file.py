"""Video files, through PyAV."""

from collections.abc import Iterator
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Interpolation, VideoReformatter
from numpy.typing import NDArray

from engine.base.errors import UserError
from engine.base.pictures import Pixels, fit_picture, refuse_lfs_pointer
from engine.base.watched import note_file
from engine.frame.application import Debug
from engine.media.clips import FOLDER_RATE, Clip, Decoder, even_starts

ACCURATE = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
STAMP_ROUNDING = 0.00101  # Matroska and FLV keep whole milliseconds.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
"""Unless told, PyAV 18 refuses a file whose tags are not UTF-8. It is the last release for Python 3.11."""


class VideoFile(Clip):
    """Loading lists the frames without decoding them, so times and numbers are exact at a variable rate too."""

    def __init__(self, path: Path) -> None:
        note_file(path, check=VideoFile)
        refuse_lfs_pointer(path)
        with _open(path) as container:
            self._index = _Index(container)
            promised = container.streams.video[0].frames
        with closing(_Decoder(path, self._index)) as decoder:
            super().__init__(path, decoder.read(0), self._index.starts)
        if self._index.packets < promised and container.format.name != "avi":  # An AVI counts its dropped frames.
            Debug.LogWarning(f"{path} is cut short, so only {self.count} of its {promised} frames will play.")

    def open(self) -> Decoder:
        return _Decoder(self.path, self._index, self.size)


class _Index:
    """Every frame's stamp, in the order shown. Where a file has none to trust, a frame's stamp is its number."""

    def __init__(self, container: InputContainer) -> None:
        stream = container.streams.video[0]
        rate = float(stream.guessed_rate or stream.average_rate or FOLDER_RATE)
        packets = [(each.pts, each.duration, each.is_keyframe, each.is_discard) for each in _packets(container)]
        shown = [packet for packet in packets if not packet[-1]]
        stamped = sorted((stamp, duration or 0, is_key) for stamp, duration, is_key, _ in shown if stamp is not None)
        self.packets = len(packets)
        # An AVI stamps frames in the order stored.
        is_shuffled = container.format.name == "avi" and stream.codec_context.has_b_frames
        self.is_stamped = len(stamped) == len(shown) > 0 and not is_shuffled
        self.starts = even_starts(len(shown), rate)
        self.stamps: NDArray[np.int64] = np.arange(len(shown))
        self.keys: NDArray[np.int64] = np.arange(0)
        if self.is_stamped:
            self.stamps, durations, is_key = np.array(stamped).T
            self.keys = self.stamps[is_key == 1]
            tick = float(stream.time_base or 0)
            times = (self.stamps - self.stamps[0]) * tick
            if np.abs(times - self.starts[:-1]).max() > STAMP_ROUNDING:
                self.starts = np.append(times, times[-1] + (durations[-1] * tick or 1 / rate))


class _Decoder:
    def __init__(self, path: Path, index: _Index, size: tuple[int, int] | None = None) -> None:
        self._path, self._index, self._size = path, index, size
        self._container: InputContainer | None = None
        self._frames: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._latest: tuple[int, av.VideoFrame] | None = None
        self._converter = VideoReformatter()

    def read(self, index: int) -> Pixels:
        if index >= len(self._index.stamps):
            raise _unreadable(self._path, "it has no frames")
        stamp = int(self._index.stamps[index])
        latest = self._latest if self._latest and self._leads_to(self._latest[0], stamp) else self._seek(stamp)
        while latest[0] < stamp and (following := next(self._frames, None)):
            latest = following
        self._latest = latest
        assert self._container
        pixels = upright_pixels(latest[1], self._converter, self._container.streams.video[0].sample_aspect_ratio)
        return fit_picture(pixels, self._size) if self._size else pixels

    def close(self) -> None:
        self._frames, self._latest = iter(()), None
        if self._container:
            self._container.close()
            self._container = None

    def _leads_to(self, here: int, stamp: int) -> bool:
        """Whether decoding on is quicker than seeking: at most one key frame lies between."""
        passed, needed = np.searchsorted(self._index.keys, [here, stamp], side="right")
        return here <= stamp and bool(needed - passed <= 1)

    def _seek(self, stamp: int) -> tuple[int, av.VideoFrame]:
        """A frame at or before the stamp. Some formats overshoot, so it tries two key frames and then the start."""
        keys = self._index.keys
        for key in keys[keys <= stamp][:-3:-1]:
            with suppress(av.FFmpegError):
                container = self._container or self._reopen()
                container.seek(int(key), stream=container.streams.video[0])
                if (found := self._start_decoding(container)) and found[0] <= stamp and found[1].key_frame:
                    return found
        if found := self._start_decoding(self._reopen()):
            return found
        raise _unreadable(self._path, "no frame of it can be decoded")

    def _reopen(self) -> InputContainer:
        self.close()
        self._container = _open(self._path)
        self._container.streams.video[0].codec_context.thread_type = "AUTO"
        return self._container

    def _start_decoding(self, container: InputContainer) -> tuple[int, av.VideoFrame] | None:
        frames = _decode(container)
        self._frames = ((frame.pts or 0, frame) for frame in frames) if self._index.is_stamped else enumerate(frames)
        return next(self._frames, None)


def upright_pixels(frame: av.VideoFrame, converter: VideoReformatter, pixel_shape: Fraction | None = None) -> Pixels:
    """RGBA by the frame's own colour tags, with square pixels, and turned the way that the phone was held."""
    width = max(1, round(frame.width * (pixel_shape or 1)))
    converted = converter.reformat(frame, width, format="rgba", interpolation=ACCURATE, threads=1)
    return np.rot90(np.asarray(converted.to_ndarray(), np.uint8), round(frame.rotation / 90))


def _open(path: Path) -> InputContainer:
    try:
        container: InputContainer = av.open(str(path), **ANY_TAGS)
    except FileNotFoundError:
        raise UserError(f"There is no video at {path}. Correct the path.") from None
    except av.FFmpegError as error:
        raise _unreadable(path, error.strerror) from None
    if not container.streams.video or container.streams.video[0].codec_context is None:
        container.close()
        raise _unreadable(path, "it has no picture track that can be decoded")
    return container


def _packets(container: InputContainer) -> Iterator["av.Packet[av.VideoStream]"]:
    """The whole ones, up to where the file breaks off."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from (each for each in container.demux(container.streams.video[0]) if each.size and not each.is_corrupt)


def _decode(container: InputContainer) -> Iterator[av.VideoFrame]:
    """Skips the damaged frames, as players do."""
    stream = container.streams.video[0]
    for packet in _packets(container):
        with suppress(av.FFmpegError):
            yield from stream.decode(packet)
    with suppress(av.FFmpegError):
        yield from stream.decode(None)


def _unreadable(path: Path, reason: str | None) -> UserError:
    return UserError(
        f"{path} could not be read as a video ({reason}). If it was cut short, copy it again; "
        "otherwise convert it to an H.264 MP4."
    )
