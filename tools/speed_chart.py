"""Draws the docs' chart from files that `python -m benchmarks.models --json` wrote, a panel for each driver."""

import argparse
import json
import statistics
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

from benchmarks.targets import SUITE

BASELINE = "ncnn"
LABELS = {
    "GPUCompute": "sentis-host GPUCompute",
    "GPUPixel": "sentis-host GPUPixel",
    "pytorch": "PyTorch CUDA",
    "ncnn": "ncnn Vulkan",
    "webgpu": "ONNX Runtime WebGPU",
}
COLORS = {"GPUCompute": "#2f81f7", "GPUPixel": "#6fa8f5"}
GREY = "#7a828c"
"""Readable on white and on black, as an image cannot know the colour of its page."""
WIDTH, LINE, BAR_HEIGHT, BAR_START, LONGEST_BAR = 620, 24, 16, 190, 370


def speeds(times: dict[str, dict[str, Any]]) -> dict[str, float]:
    """Each runtime's over the baseline's, by geometric mean over the suite's models that both got right."""
    ratios: dict[str, list[float]] = {}
    for row in (times[model] for model in SUITE if model in times):
        measured = {name: row[name]["milliseconds"] for name in LABELS if name in row and row[name]["milliseconds"]}
        for name in measured if BASELINE in measured else ():
            ratios.setdefault(name, []).append(measured[BASELINE] / measured[name])
    return {name: statistics.geometric_mean(each) for name, each in ratios.items()}


def _text(x: float, y: int, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {attributes}>{escape(words)}</text>'


def _panel(top: int, title: str, bars: dict[str, float], scale: float) -> Iterator[str]:
    yield _text(0, top, title, 'font-weight="bold"')
    for place, name in enumerate(sorted(bars, key=lambda name: -bars[name]), 1):
        y, length = top + LINE * place, bars[name] * scale
        size = f'width="{length:.1f}" height="{BAR_HEIGHT}"'
        yield _text(BAR_START - 10, y, LABELS[name], 'text-anchor="end"')
        yield f'<rect x="{BAR_START}" y="{y - 13}" {size} rx="2" fill="{COLORS.get(name, GREY)}"/>'
        yield _text(BAR_START + length + 6, y, f"{bars[name]:.1f}\N{MULTIPLICATION SIGN}")


def chart(panels: Sequence[tuple[str, dict[str, float]]]) -> str:
    caption = f"Speed relative to {LABELS[BASELINE]}, by geometric mean. Longer is faster."
    scale = LONGEST_BAR / max(max(bars.values()) for _, bars in panels)
    parts, top = [f"<title>{caption}</title>"], 16
    for title, bars in panels:
        parts += _panel(top, title, bars, scale)
        top += LINE * (len(bars) + 1) + 10
    parts.append(_text(0, top, caption, 'font-size="12"'))
    size = f'width="{WIDTH}" height="{top + 8}" viewBox="0 0 {WIDTH} {top + 8}"'
    style = f'font-family="Helvetica, Arial, sans-serif" font-size="14" fill="{GREY}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {style}>', *parts, "</svg>\n"])


def _title(device: str) -> str:
    renderer, _, mesa = device.partition(" Mesa ")
    name = renderer.partition(",")[0].partition(" (")[0].partition("/")[0]
    return f"{name}, Mesa {mesa}" if mesa else name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="JSON files")
    parser.add_argument("--output", type=Path, required=True, help="the SVG file to write")
    arguments = parser.parse_args()
    panels = []
    for path in arguments.results:
        run = json.loads(path.read_text("utf-8"))
        if not (bars := speeds(run["times"])):
            parser.error(f"{path} has no times of {BASELINE} on the suite's models. Measure its row too.")
        panels.append((_title(run["device"]), bars))
    arguments.output.write_text(chart(panels), "utf-8")


if __name__ == "__main__":
    main()
