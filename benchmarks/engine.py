"""Times the host itself: empty Updates beside a plain loop, and moving cubes. Run `python -m benchmarks.engine`."""

import argparse
import math
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from engine import Color, GameObject, MeshRenderer, MonoBehaviour, Time, Vector3
from engine.app.player import Player, Settings
from engine.graphics.device import device
from engine.graphics.gl import GL
from engine.loading.scene_file import SceneFile

BEHAVIOURS, CUBES = 10_000, 1_000
WARM_UP_FRAMES, TIMED_FRAMES = 3, 100
LIT_STAGE = """
objects:
  - {name: Main Camera, position: [0, 0, -30], components: [Camera]}
  - {name: Sun, rotation: [50, -30, 0], components: [Light]}
"""


class Idle(MonoBehaviour):
    def Update(self) -> None:
        pass


class Bob(MonoBehaviour):
    x: float
    y: float

    def Update(self) -> None:
        self.transform.position = Vector3(self.x, self.y, math.sin(Time.time + self.x))


@contextmanager
def playing(scene: str) -> Iterator[Player]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.yaml")
        path.write_text(scene)
        with Player(SceneFile(path), Settings()) as player:
            yield player
            if player.failed:
                raise SystemExit("The scene failed.")


def median_milliseconds(*tasks: Callable[[], object]) -> list[float]:
    """The tasks take turns, so that a machine whose speed drifts treats them alike."""
    times: list[list[float]] = [[] for _ in tasks]
    for _ in range(WARM_UP_FRAMES + TIMED_FRAMES):
        for task, own in zip(tasks, times, strict=True):
            start = time.perf_counter()
            task()
            own.append(time.perf_counter() - start)
    return [1000 * statistics.median(own[WARM_UP_FRAMES:]) for own in times]


def empty_updates() -> str:
    with playing("objects: []") as player:
        methods = [GameObject().AddComponent(Idle).Update for _ in range(BEHAVIOURS)]

        def plain_loop() -> None:
            for method in methods:
                method()

        frame, plain = median_milliseconds(player.step, plain_loop)
    return (
        f"{BEHAVIOURS:,} empty Updates: {frame:.2f} ms a frame, {frame / plain:.1f} times a plain loop's {plain:.2f} ms"
    )


def moving_cubes() -> str:
    with playing(LIT_STAGE) as player:
        for index in range(CUBES):
            cube = GameObject()
            cube.AddComponent(MeshRenderer, color=Color(index / CUBES, 0.5, 0.5))
            cube.AddComponent(Bob, x=1.3 * (index % 40 - 20), y=1.3 * (index // 40 - 12))
        with patch.object(GL, "glDrawElementsInstanced", wraps=GL.glDrawElementsInstanced) as draw:
            player.step()
        submitted, waited = median_milliseconds(player.step, device().finish)
    return f"{CUBES:,} moving cubes: {draw.call_count} draw call(s), {submitted + waited:.1f} ms a frame"


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(f"{device().renderer}, {device().driver}")
    print(empty_updates())
    print(moving_cubes())


if __name__ == "__main__":
    main()
