"""All that the engine knows of `sentis`, which it never imports. Importing `sentis` fills in the variables."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from engine.base.idioms import Steps
    from engine.graphics.commands import CommandBuffer
    from engine.graphics.textures import RenderTexture

BACKENDS = ("CPU", "GPUCompute", "GPUPixel")
"""The names in BackendType, for flags and tests."""


@runtime_checkable
class Recordable(Protocol):
    """A Worker."""

    def record_run(self, commands: "CommandBuffer", *inputs: Any) -> None: ...
    def record_in_steps(self, commands: "CommandBuffer", *inputs: Any, timeBudget: float | None) -> "Steps": ...
    def record_copy(self, commands: "CommandBuffer", output: int | str, tensor: Any) -> Any: ...


class Converter(Protocol):
    """TextureConverter. Each call takes the command buffer first."""

    def ToTensor(self, *arguments: Any, **options: Any) -> Any: ...
    def ToTexture(self, *arguments: Any, **options: Any) -> "RenderTexture": ...
    def RenderToTexture(self, *arguments: Any, **options: Any) -> None: ...
    def RenderToScreen(self, *arguments: Any, **options: Any) -> None: ...


class Port(NamedTuple):
    """An input or an output."""

    name: str
    is_input: bool
    shape: tuple[int, ...]
    planes: "NDArray[Any] | None"
    """Height x width x 1, 3 or 4, if it has the shape of a picture."""


class Sighting(NamedTuple):
    maker: str
    backend: str
    runs: int
    seconds: float
    """The total of those runs, which are the ones made while `inference_seconds` was set."""
    memory_bytes: int
    ports: list[Port]


class Inspectable(Protocol):
    """A Worker. Neither call changes what it computes."""

    def take_sighting(self) -> Sighting: ...

    def layer_seconds(self) -> list[tuple[str, float]]:
        """Measured on a twin, with the latest inputs. It raises a UserError if there are none."""


workers: WeakKeyDictionary[Inspectable, None] = WeakKeyDictionary()
"""Those that are not disposed, oldest first."""

converter: Callable[[], Converter] | None = None
"""With it a CommandBuffer gains the conversions, as `using` brings in C#'s extension methods."""

custom_operators: dict[tuple[str, str], Any] = {}
"""By domain and name, each with its `function`. A test puts them back as they were."""

read_model_files: Callable[[Path], bool] | None = None
"""For a build. It reads the files that belong to a model or a path on the hub, and is False for any other path."""
hub_files: dict[str, Path] = {}
"""The files of the hub that have been read, by their names in `hub_copy`."""
hub_copy: Path | None = None
"""The folder in which a built game has them."""
