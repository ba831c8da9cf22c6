"""The textures that a scene file can name. Making one opens no device and starts no thread."""

from pathlib import Path
from typing import Any

from engine.base.errors import UserError, suggest
from engine.base.watched import note_file
from engine.graphics.textures import Texture, Texture2D
from engine.media.live_texture import checked_amount, checked_switch
from engine.media.video import VideoTexture
from engine.media.webcam import WebCamTexture

VIDEO_SUFFIXES = {
    *(".3gp", ".avi", ".flv", ".h264", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4"),
    *(".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv", ".y4m"),
}


def load_texture(path: Path, **options: Any) -> Texture:
    """A picture, a video or a folder of pictures. A GIF is its first frame, unless `loop` or `fps` asks it to move."""
    _refuse_others(options, ["mirror", "loop", "fps"], "A picture or video")
    timing = [name for name in options if name != "mirror"]
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in VIDEO_SUFFIXES or (timing and suffix == ".gif"):
        video = VideoTexture(path, **options)
        video.plays_by_itself = True
        return video
    note_file(path)
    picture = Texture2D.Load(path)
    if timing:
        raise UserError(f"{path} is a still picture, so {timing[0]} would do nothing. Remove it, or name a video.")
    if checked_switch("mirror", options.get("mirror", False)):
        picture.flip_sideways()
    return picture


def open_webcam(index: int = 0, **options: Any) -> Texture:
    """The camera of that number, counted from 0, which starts at its first use."""
    _refuse_others(options, ["mirror", "width", "height", "fps"], "A webcam")
    requested = (options.get(name, 0) for name in ("width", "height", "fps"))
    webcam = WebCamTexture("", *requested, mirror=options.get("mirror", False))
    webcam.camera_number = int(checked_amount("A webcam's index", index, whole=True))
    webcam.plays_by_itself = True
    return webcam


def _refuse_others(options: dict[str, Any], known: list[str], what: str) -> None:
    for name in options:
        if name not in known:
            raise UserError(f"{what} has no option {name!r}. {suggest(name, known)}")
