"""Times whole frames of the default scene: world, ToTensor, model and screen. Run `python -m benchmarks.frames`."""

import argparse
import statistics
import time
from pathlib import Path

from engine.graphics.device import device
from engine.loading.scene_file import SceneFile
from engine.player import Player, Settings

SCENE = Path(__file__).resolve().parent.parent / "scenes" / "ink_wash.yaml"
WARM_UP_FRAMES, TIMED_FRAMES = 3, 40


def median_frame_seconds(backend: str) -> float:
    times = []
    with Player(SceneFile(SCENE), Settings(backend=backend)) as player:
        for _ in range(WARM_UP_FRAMES + TIMED_FRAMES):
            start = time.perf_counter()
            player.step()
            device().finish()
            times.append(time.perf_counter() - start)
        if player.failed:
            raise SystemExit(f"The scene failed on {backend}.")
    return statistics.median(times[WARM_UP_FRAMES:])


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(f"{device().renderer}, {device().driver}")
    for backend in ("GPUCompute", "GPUPixel", "CPU"):
        seconds = median_frame_seconds(backend)
        print(f"{backend:12}{1000 * seconds:7.1f} ms {1 / seconds:6.1f} frames a second")


if __name__ == "__main__":
    main()
