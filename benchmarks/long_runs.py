"""Checks that memory and OpenGL objects stay flat. Run `python -m benchmarks.long_runs SCENE MODEL`, on Linux."""

import argparse
import gc
import itertools
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from engine.app.checking import check_scene
from engine.app.player import Player, Settings
from engine.graphics.device import device
from engine.graphics.gl import GL
from engine.graphics.readback import Transfer
from engine.loading.importing import forget_scripts
from engine.loading.scene_file import SceneFile
from sentis import BackendType, ModelLoader, Tensor, Worker

LARGEST_GROWTH = 10e6
WARM_UP_SHARE = 0.1
BACKENDS = [str(backend) for backend in BackendType]


def frames(scene: Path, settings: Settings) -> Generator[None, None, None]:
    with Player(SceneFile(scene), settings) as player:
        while True:
            _step(player)
            yield


def reloads(scene: Path, settings: Settings) -> Generator[None, None, None]:
    """As in live editing, the new version is checked while the old one still plays."""
    player = Player(SceneFile(scene), settings)
    try:
        while True:
            forget_scripts()
            check_scene(SceneFile(scene))
            player.Dispose()
            player = Player(SceneFile(scene), settings)
            _step(player)
            _step(player)
            yield
    finally:
        player.Dispose()


def workers(path: Path, backend: BackendType) -> Generator[None, None, None]:
    """Each loads the model anew, and its output is read back behind a fence."""
    while True:
        model = ModelLoader.Load(path)
        shape = [32 if size < 0 else size for size in model.inputs[0].shape]
        with Worker(model, backend) as worker, Tensor[float](np.ones(shape, np.float32)) as x:
            worker.Schedule(x)
            worker.PeekOutput().ReadbackRequest()
            worker.PeekOutput().DownloadToArray()
        yield


def advance(run: Iterator[None], rounds: int) -> None:
    for _ in itertools.islice(run, rounds):
        pass


def live_objects() -> Counter[str]:
    """The driver itself is asked about programs and shaders, which draw their names from one count."""
    gc.collect()
    gpu = device()
    gpu.collect()
    probe = int(GL.glCreateProgram())
    GL.glDeleteProgram(probe)
    names = range(1, probe + 1024)
    fences = sum(type(each) is Transfer for each in gc.get_objects()) + len(gpu.spent_fences)
    counts = Counter[str]({str(kind): count for kind, count in gpu.live_objects.items()})
    counts.update(Programs=_count(GL.glIsProgram, names), Shaders=_count(GL.glIsShader, names), Fences=fences)
    return counts


def _count(exists: Callable[[int], object], names: range) -> int:
    return sum(bool(exists(name)) for name in names)


def _step(player: Player) -> None:
    player.step()
    if player.failed:
        raise RuntimeError("The scene failed.")


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def _is_flat(title: str, run: Iterator[None], rounds: int) -> bool:
    advance(run, int(rounds * WARM_UP_SHARE))
    objects, memory = live_objects(), _resident_bytes()
    advance(run, rounds)
    gained, growth = live_objects() - objects, _resident_bytes() - memory
    print(f"{title:28}{growth / 1e6:+7.2f} MB, {objects.total()} objects, gained {dict(gained) or 'none'}", flush=True)
    return growth < LARGEST_GROWTH and not gained


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path)
    parser.add_argument("model", type=Path, help="an ONNX file with one input of floats")
    parser.add_argument("--size", type=int, nargs=2, metavar=("WIDTH", "HEIGHT"), help="in place of the scene's own")
    parser.add_argument("--frames", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=200, help="of reloads, and of workers")
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=BACKENDS)
    options = parser.parse_args()
    verdicts = []
    for backend in map(BackendType.__getitem__, options.backends):
        settings = Settings(size=options.size and tuple(options.size), backend=str(backend))
        for rounds, what, run in (
            (options.frames, "frames", frames(options.scene, settings)),
            (options.repeats, "reloads", reloads(options.scene, settings)),
            (options.repeats, "workers", workers(options.model, backend)),
        ):
            with closing(run):
                verdicts.append(_is_flat(f"{backend}, {rounds} {what}", run, rounds))
    if not all(verdicts):
        raise SystemExit("Something grows.")


if __name__ == "__main__":
    main()
