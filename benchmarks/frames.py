"""Times whole frames of the default scene: camera, ToTensor, model and screen. Run `python -m benchmarks.frames`."""

import argparse
import statistics
import time
from pathlib import Path

from benchmarks.runtimes import OURS
from benchmarks.timing import FEWEST_TIMES
from engine.app.player import Player, Settings
from engine.graphics.device import device
from engine.loading.scene_file import SceneFile

SCENE = Path(__file__).resolve().parent.parent / "scenes" / "ink_wash.yaml"
SIZES = ((640, 360), (1280, 720), (1920, 1080))
WARM_UP_FRAMES = 2


def median_frame_seconds(backend: str, size: tuple[int, int], seconds: float) -> float:
    times: list[float] = []
    with Player(SceneFile(SCENE), Settings(size=size, backend=backend)) as player:
        while len(times) < WARM_UP_FRAMES + FEWEST_TIMES or sum(times[WARM_UP_FRAMES:]) < seconds:
            start = time.perf_counter()
            player.step()
            device().finish()
            times.append(time.perf_counter() - start)
            if player.failed:
                raise SystemExit(f"The scene failed on {backend}.")
    return statistics.median(times[WARM_UP_FRAMES:])


def time_frames(backend: str, seconds: float) -> dict[str, dict[str, float]]:
    """Prints each size's figures as they come."""
    figures = {}
    for width, height in SIZES:
        frame = median_frame_seconds(backend, (width, height), seconds)
        name, per_pixel = f"{height}p", 1e9 * frame / (width * height)
        figures[name] = {"milliseconds": 1000 * frame, "nanoseconds_per_pixel": per_pixel}
        rates = f"{1 / frame:6.1f} frames a second {per_pixel:7.1f} ns a pixel"
        print(f"{backend:12}{name:>6}{1000 * frame:9.1f} ms {rates}", flush=True)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=2, help="how long to time each size on each backend")
    parser.add_argument("--runtimes", nargs="+", choices=OURS, default=OURS)
    arguments = parser.parse_args()
    print(f"{device().renderer}, {device().driver}")
    for backend in arguments.runtimes:
        time_frames(backend, arguments.seconds)


if __name__ == "__main__":
    main()
