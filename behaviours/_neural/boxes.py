"""Boxes, as rows of xMin, yMin, xMax and yMax."""

from typing import Literal

import numpy as np

from .scores import Array

BoxFormat = Literal["Auto", "Corners", "CornersYX", "Centers"]
BoxUnits = Literal["Auto", "Normalized", "Pixels"]
LARGEST_NORMALIZED = 4
"""A box from 0 to 1 may stick out of the picture, but not this far."""


def are_corners(boxes: Array) -> bool:
    """Second corners lie beyond first ones, which sizes do only in the top left of a picture."""
    used = boxes[boxes.any(1)]
    return not len(used) or bool((used[:, 2:] >= used[:, :2]).all(1).mean() > 0.9)


def format_of(boxes: Array) -> BoxFormat:
    if are_corners(boxes):
        return "Corners"
    if not (boxes[:, 2:] < 0).any():
        return "Centers"
    raise ValueError(
        "The model's boxes are neither corners nor centres with sizes. Set boxFormat if they are one of those. Offsets "
        "from anchors need a behaviour of your own."
    )


def as_corners(boxes: Array, form: BoxFormat, units: BoxUnits, size: tuple[int, int]) -> Array:
    """In the pixels of an input of this width and height."""
    is_normalized = abs(boxes).max(initial=0) <= LARGEST_NORMALIZED if units == "Auto" else units == "Normalized"
    if form == "Centers":
        boxes = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
    elif form == "CornersYX":
        boxes = boxes[:, [1, 0, 3, 2]]
    return boxes * (size * 2) if is_normalized else boxes


def without_overlaps(boxes: Array, classes: Array, most_overlap: float, most_kept: int) -> list[int]:
    """Non-maximum suppression within each class. The boxes come best first, and the result is their places."""
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    kept: list[int] = []
    left = np.arange(len(boxes))
    while len(left) and len(kept) < most_kept:
        best, left = left[0], left[1:]
        kept.append(int(best))
        sides = np.minimum(boxes[best, 2:], boxes[left, 2:]) - np.maximum(boxes[best, :2], boxes[left, :2])
        shared = sides.clip(0).prod(1)
        overlaps = (shared / (areas[best] + areas[left] - shared)).clip(max=1)
        left = left[(overlaps <= most_overlap) | (classes[left] != classes[best])]
    return kept
