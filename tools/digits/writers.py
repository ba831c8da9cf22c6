"""Imaginary writers: a few ways to form each digit, bent and shaken."""

import numpy as np

from behaviours.gallery.handwriting import curve_through

# A point is two figures, x then y, on a grid from 0 to 9 with y down. A comma lifts the pen.
FORMS = (
    ("40 12 05 28 49 77 84 61 40", "50 21 15 28 59 87 83 60 31", "30 13 17 49 77 73 61", "60 22 17 39 67 73 50 22"),
    ("40 49", "50 44 49", "22 50 50 59", "14 60 60 59", "22 50 50 59, 29 89", "31 50 50 59, 39 79", "30 50 50 59"),
    (
        "12 30 60 72 55 19 19 89",
        "11 40 72 56 28 09 07 37 69 89",
        "10 70 70 19 19 89",
        "23 21 40 61 63 37 19 19 48 88",
        "20 50 63 46 18 29 59 99",
    ),
    (
        "11 40 71 63 34 34 65 77 49 18",
        "10 70 70 34 34 65 77 49 18",
        "20 50 62 34 34 76 68 39 19",
        "12 30 61 63 44 44 75 78 49 28 17",
        "10 51 53 24 24 55 57 19",
    ),
    (
        "60 06 06 86, 60 69",
        "10 15 15 85, 70 79",
        "30 06 06 86, 53 59",
        "69 60 60 06 06 96",
        "10 13 35 74 70 70 79",
        "20 14 14 74, 70 69",
        "40 16 16 86, 64 59",
    ),
    (
        "70 20 20 14 14 43 75 78 49 18",
        "20 24 24 54 76 68 39 18, 20 80",
        "80 30 12 24 55 77 49 19",
        "70 10 10 14 14 64 77 59 19",
        "31 24 24 55 67 49 17, 31 90",
    ),
    ("60 32 15 28 49 77 65 35 17", "71 50 22 16 39 68 76 54 15", "40 14 17 39 78 75 46 39", "50 24 27 49 68 66 26"),
    (
        "10 80 80 39",
        "10 80 80 39, 25 85",
        "12 10 10 70 70 54 49",
        "11 41 70 70 64 59",
        "10 70 70 54 49, 34 84",
        "03 10 10 70 70 69",
    ),
    (
        "71 40 11 23 66 78 49 18 26 63 71",
        "40 21 23 44 63 61 40, 44 16 18 49 78 76 44",
        "60 30 22 45 67 49 27 45 81",
        "44 22 40 62 44 17 39 68 66 44",
        "10 23 66 68 39 18 36 63 70",
    ),
    (
        "71 40 11 13 44 72 71 71 79",
        "71 40 11 13 44 72 71 71 76 58 39 18",
        "70 30 12 24 53 70 70 49",
        "73 45 13 21 50 72 74 57 29",
        "60 21 13 34 73 70 70 78 59 19",
    ),
)


def write_digit(rng: np.random.Generator, digit: int) -> list[np.ndarray]:
    """Return strokes of (x, y) points."""
    form = FORMS[digit][rng.integers(len(FORMS[digit]))]
    care = rng.uniform(0.4, 1.3)
    # Nudging the grid, not the points, keeps corners sharp and loops closed.
    grid = np.stack(np.indices((10, 10)), axis=-1) + rng.normal(0, 0.33 * care, (10, 10, 2))
    waves, phases, depths = rng.normal(0, 0.3, (2, 3)), rng.uniform(0, 7, 3), rng.normal(0, 0.5 * care, (3, 2))
    turn, slant, width = rng.normal(0, 0.12), rng.normal(-0.05, 0.2), np.exp(rng.normal(-0.1, 0.25))
    pose = np.array([[width, 0], [slant, 1]]) @ np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    strokes = []
    for stroke in form.split(","):
        knots = np.array([grid[int(x), int(y)] for x, y in stroke.split()])
        knots[[0, -1]] += rng.normal(0, 0.35 * care, (2, 2))
        points = knots if rng.random() < 0.15 else curve_through(knots, 3 * len(knots) - 2)
        points = points + np.sin(points @ waves + phases) @ depths + rng.normal(0, rng.uniform(0, 0.15), points.shape)
        if rng.random() < 0.15:  # A mouse often slips as its button goes up.
            points = np.vstack([points, points[-1] + rng.normal(0, 0.7, 2)])
        strokes.append(points @ pose)
    return strokes
