"""Loads scenes of many shapes at two sizes, and compares the CPU times. Run `python -m benchmarks.scene_loading`."""

import argparse
import gc
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from engine.app.player import Player, Settings
from engine.loading.scene_file import SceneFile

Files = dict[str, str]
SCRIPT = """
from engine import GameObject, MonoBehaviour, Prefab
class Tail(MonoBehaviour): ...
class Part(MonoBehaviour):
    target: GameObject | None = None
    tail: Tail | None = None
    numbers: list[float] = []
    spawns: Prefab | None = None
    def Update(self): ...
"""


def each(count: int, item: str) -> str:
    """A YAML list, with each item's number in place of its $."""
    return f"[{', '.join(item.replace('$', str(index)) for index in range(count))}]"


def scene(objects: str, scripts: str = "[]") -> Files:
    return {"scene.yaml": f"scripts: {scripts}\nobjects: {objects}"}


def scripts(count: int) -> Files:
    return {f"s{n}.py": f"from engine import MonoBehaviour\nclass S{n}(MonoBehaviour): ..." for n in range(count)}


SHAPES: dict[str, Callable[[int], Files]] = {
    "objects": lambda n: scene(each(n, "{name: O$, position: [$, 0, 0], components: [Part]}")),
    "siblings": lambda n: scene(f"[children: {each(n, '{name: O$, components: [Part]}')}]"),
    "components on one object": lambda n: scene(f"[components: {each(n, 'Part')}]"),
    "references to objects": lambda n: scene(
        each(n, "{name: P$, children: [name: C], components: [Part: {target: P$/C}]}")
    ),
    "references to a crowded object": lambda n: scene(
        f"[{{name: A, components: {each(n, 'Part: {tail: A}')[:-1]}, Tail]}}]"
    ),
    "prefab instances": lambda n: scene(each(n, "prefab: p.yaml")) | {"p.yaml": "children: [components: [Part]]"},
    "overridden components": lambda n: (
        scene(f"[{{prefab: p.yaml, components: {each(n, 'Part')}}}]") | {"p.yaml": f"components: {each(n, 'Part')}"}
    ),
    "overridden and added children": lambda n: (
        scene(f"[{{prefab: p.yaml, children: {each(n // 2, 'name: O$, name: New$')}}}]")
        | {"p.yaml": f"children: {each(n, 'name: O$')}"}
    ),
    "a long list": lambda n: scene(f"[components: [Part: {{numbers: {each(10 * n, '$.5')}}}]]"),
    "scripts in a folder": lambda n: scene(each(n // 5, "components: [S$]")) | scripts(n // 5),
    "scripts listed": lambda n: scene(each(n // 5, "components: [S$]"), each(n // 5, "s$.py")) | scripts(n // 5),
    "prefab files, each with a script": lambda n: (
        scene(each(n // 5, "prefab: p$.yaml"))
        | {f"p{index}.yaml": f"components: [S{index}]" for index in range(n // 5)}
        | scripts(n // 5)
    ),
    "a chain of prefab fields": lambda n: (
        scene("[prefab: p0.yaml]")
        | {f"p{index}.yaml": f"components: [Part: {{spawns: p{index + 1}.yaml}}]" for index in range(n // 5)}
        | {f"p{n // 5}.yaml": "name: Last"}
    ),
}


def write(files: Files, folder: Path) -> Path:
    for name, text in (files | {"part.py": SCRIPT}).items():
        (folder / name).write_text(text)
    return folder / "scene.yaml"


def load(path: Path) -> None:
    """To the end of its first frame, and its shutdown."""
    with Player(SceneFile(path), Settings()) as player:
        player.step()
        if player.failed:
            raise SystemExit("The scene failed.")


def cpu_seconds(files: Files) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = write(files, Path(folder))
        gc.collect()
        start = time.process_time()
        load(path)
        return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500, help="the smaller size")
    count = parser.parse_args().count
    print(f"| Many | {count:,} (ms) | {10 * count:,} (ms) | Ratio |\n|---|---|---|---|")
    for name, shape in SHAPES.items():
        small, large = min(cpu_seconds(shape(count)) for _ in range(3)), cpu_seconds(shape(10 * count))
        print(f"| {name} | {1000 * small:.0f} | {1000 * large:.0f} | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    main()
