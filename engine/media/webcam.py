"""Cameras as textures."""

import weakref
from pathlib import Path

from engine.base.errors import UserError
from engine.base.pictures import Pixels
from engine.media import camera_devices
from engine.media.camera_devices import Request, WebCamDevice
from engine.media.capture import Feed
from engine.media.clips import Clip
from engine.media.live_texture import LiveTexture, checked_amount
from engine.media.playback import Playback, load_clip

USUAL_SIZE = 640, 480

_stand_in: Clip | None = None


def use_stand_in(path: Path | None) -> None:
    """From now on every webcam that starts plays this video, folder or picture, in a loop. None ends that."""
    global _stand_in
    _stand_in = None if path is None else load_clip(path)


class _Devices:
    def __get__(self, instance: object, owner: type) -> list[WebCamDevice]:
        return [WebCamDevice(_stand_in.path.name)] if _stand_in else camera_devices.list_cameras()


class WebCamTexture(LiveTexture):
    """A camera's newest picture. It is black until Play has brought the first, and then takes the camera's size."""

    devices = _Devices()
    """The cameras that are plugged in, each with a `name`."""
    deviceName: str
    """The camera that Play opens. If it is empty, that is the first one."""
    requestedWidth: int
    """With requestedHeight, the size that Play asks for. The camera may give another, and 0 leaves it the choice."""
    requestedHeight: int
    requestedFPS: float
    """The rate that Play asks for."""

    def __init__(
        self,
        deviceName: str | int = "",
        requestedWidth: int = 0,
        requestedHeight: int = 0,
        requestedFPS: float = 0,
        *,
        mirror: bool = False,
    ) -> None:
        """As in Unity, the name may be left out: `WebCamTexture(1280, 720, 30)`."""
        if isinstance(deviceName, str):
            self.deviceName, self.requestedFPS = deviceName, requestedFPS
            self.requestedWidth, self.requestedHeight = requestedWidth, requestedHeight
        elif requestedWidth:
            self.deviceName, self.requestedFPS = "", requestedFPS or requestedHeight
            self.requestedWidth, self.requestedHeight = deviceName, requestedWidth
        else:
            raise TypeError("Name the camera, as in WebCamTexture(WebCamTexture.devices[0].name).")
        request = self._request()
        super().__init__(request.width or USUAL_SIZE[0], request.height or USUAL_SIZE[1], mirror=mirror)
        self.camera_number = 0
        self._feed: Feed | Playback | None = None
        self._closer: weakref.finalize[[], WebCamTexture] | None = None

    @property
    def width(self) -> int:
        self._use()
        return self._size[0]

    @property
    def height(self) -> int:
        self._use()
        return self._size[1]

    @property
    def isPlaying(self) -> bool:
        """True from Play until Pause, Stop or the camera's failure."""
        self._use()
        return self._feed is not None

    def Play(self) -> None:
        """Opens the camera. In a window this returns at once, and elsewhere it waits for the first picture."""
        self._take_control()
        if self._feed:
            return
        if _stand_in:
            self._feed = Playback(_stand_in)
            self._feed.go_to(0, playing=True)
            self.deviceName = self.deviceName or _stand_in.path.name
        else:
            self._feed = Feed(self.deviceName or self.camera_number, self._request())
        self._closer = weakref.finalize(self, self._feed.close)
        self._refresh()

    def Pause(self) -> None:
        """The same as Stop, so that the camera's light goes out."""
        self.Stop()

    def Stop(self) -> None:
        """Closes the camera, unless another texture uses it. The last picture stays."""
        if not self._disposed:
            self._take_control()
            self._halt()

    def _request(self) -> Request:
        width = int(checked_amount("A webcam's width", self.requestedWidth, whole=True))
        height = int(checked_amount("A webcam's height", self.requestedHeight, whole=True))
        if bool(width) != bool(height):
            raise UserError(f"Ask a webcam for both a width and a height, or for neither, not {width}x{height}.")
        return Request(width, height, checked_amount("A webcam's fps", self.requestedFPS))

    def _poll(self) -> Pixels | None:
        pixels = self._feed.poll() if self._feed else None
        if isinstance(self._feed, Feed):
            self.deviceName = self.deviceName or self._feed.name or ""
        return pixels

    def _halt(self) -> None:
        if self._closer:
            self._closer()
        self._feed = self._closer = None

    def __repr__(self) -> str:
        return f"WebCamTexture({self._size[0]}x{self._size[1]})"
