"""Random low-poly landscapes: Lambert-lit flat colours, distance fog and no antialiasing, as the engine draws them."""

import colorsys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

# Every primitive is a profile of (radius, height) points turned around the vertical axis.
CONE = np.array([(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)])
CYLINDER = np.array([(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)])
SPHERE = np.array([(np.sin(angle), 0.5 - 0.5 * np.cos(angle)) for angle in np.linspace(0, np.pi, 11)])


@dataclass(frozen=True)
class Solid:
    profile: np.ndarray
    sides: int
    base: np.ndarray
    radius: float
    height: float
    colour: np.ndarray
    glows: bool = False

    def faces(self, turn: float) -> np.ndarray:
        """Return the world-space quads as [face, corner, xyz]."""
        angles = turn + np.linspace(0, 2 * np.pi, self.sides + 1)
        radii, heights = self.profile[:, :1] * self.radius, self.profile[:, 1:] * self.height
        grid = np.stack(np.broadcast_arrays(radii * np.cos(angles), heights, radii * np.sin(angles)), -1) + self.base
        return np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], 2).reshape(-1, 4, 3)


def random_colour(rng: np.random.Generator, usual: tuple[float, float, float]) -> np.ndarray:
    """Stay near the usual colour most of the time, but cover the whole colour cube too."""
    if rng.random() < 0.35:
        return np.array(colorsys.hsv_to_rgb(rng.random(), rng.random(), rng.random() ** 0.6))
    return np.clip(np.array(usual) * rng.uniform(0.7, 1.25) + rng.normal(0, 0.04, 3), 0, 1)


def random_spot(rng: np.random.Generator, near: float, far: float) -> np.ndarray:
    depth = rng.uniform(near, far)
    return np.array([rng.uniform(-0.85, 0.85) * depth, 0.0, depth])


def raised(spot: np.ndarray, height: float) -> np.ndarray:
    return spot + np.array([0.0, height, 0.0])


def random_solids(rng: np.random.Generator) -> Iterator[Solid]:
    """Yield the parts of each object from the bottom up, which is also the order to paint them in."""
    sun = raised(random_spot(rng, 70, 71), rng.uniform(8, 20))
    yield Solid(SPHERE, 24, sun, 6, 12, random_colour(rng, (0.9, 0.2, 0.13)), glows=True)
    for _ in range(rng.integers(3, 10)):
        size, colour = rng.uniform(7, 14), random_colour(rng, (0.36, 0.44, 0.52))
        yield Solid(CONE, rng.choice([5, 7, 24]), random_spot(rng, 32, 65), size, size * rng.uniform(0.7, 1.7), colour)
    for _ in range(rng.integers(4, 16)):
        spot, size, colour = random_spot(rng, 9, 32), rng.uniform(0.7, 1.4), random_colour(rng, (0.18, 0.42, 0.26))
        yield Solid(CYLINDER, 8, spot, 0.15 * size, size, random_colour(rng, (0.36, 0.24, 0.16)))
        sides = rng.choice([6, 8, 24])
        for tier in range(3):
            yield Solid(CONE, sides, raised(spot, size * (0.7 + 0.7 * tier)), size * (1 - tier / 4), 1.4 * size, colour)
    for _ in range(rng.integers(1, 3)):
        spot, wall, roof = (
            random_spot(rng, 11, 24),
            random_colour(rng, (0.8, 0.2, 0.14)),
            random_colour(rng, (0.25,) * 3),
        )
        for storey in range(rng.integers(2, 6)):
            width = 1.4 - 0.2 * storey
            yield Solid(CYLINDER, 4, raised(spot, 1.4 * storey), width, 1.0, wall)
            yield Solid(CONE, 4, raised(spot, 1.4 * storey + 1), 1.8 * width, 0.9, roof)
    for _ in range(rng.integers(4, 14)):
        profile, sides = [(SPHERE, 24), (SPHERE, 7), (CYLINDER, 4), (CYLINDER, 24)][rng.integers(4)]
        spot = raised(random_spot(rng, 7, 28), rng.choice([0, rng.uniform(0, 9)]))
        radius, height = np.exp(rng.uniform(-2.8, 0.7, 2))
        yield Solid(profile, sides, spot, radius, 1.5 * height, random_colour(rng, (0.7, 0.68, 0.64)))


def draw_landscape(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    """Return one picture as uint8 [height, width, 3]."""
    eye = np.array([0.0, rng.uniform(1.5, 5), 0.0])
    focal_length, horizon = width * rng.uniform(0.6, 1.1), height * rng.uniform(0.45, 0.65)
    haze, zenith = random_colour(rng, (0.92, 0.88, 0.8)), random_colour(rng, (0.58, 0.72, 0.86))
    fog_density, ambient = rng.uniform(0, 0.025), rng.uniform(0.3, 0.65)
    light = np.array([rng.uniform(-1, 1), rng.uniform(0.3, 1), rng.uniform(-0.8, 0.2)])
    light /= np.linalg.norm(light)

    def fogged(colour: np.ndarray, depth: np.ndarray) -> np.ndarray:
        return haze + (colour - haze) * np.exp(-fog_density * depth)

    below_horizon = np.arange(height)[:, None] - horizon
    sky = haze + (zenith - haze) * np.clip(-below_horizon / horizon, 0, 1)
    ground = fogged(random_colour(rng, (0.36, 0.56, 0.6)), eye[1] * focal_length / np.maximum(below_horizon, 0.1))
    rows = np.where(below_horizon < 0, sky, ground)
    picture = Image.fromarray(np.repeat((rows[:, None] * 255).astype(np.uint8), width, axis=1))
    canvas = ImageDraw.Draw(picture)

    turn = rng.uniform(0, np.pi)
    for solid in sorted(random_solids(rng), key=lambda solid: -solid.base[2]):
        faces = solid.faces(turn) - eye
        normals = np.cross(faces[:, 2] - faces[:, 0], faces[:, 3] - faces[:, 1])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        lit = solid.colour * (ambient + (1.1 - ambient) * np.maximum(normals @ light, 0))[:, None]
        colours = np.broadcast_to(solid.colour, lit.shape) if solid.glows else fogged(lit, solid.base[2])
        corners = faces[..., :2] / faces[..., 2:] * (focal_length, -focal_length) + (width / 2, horizon)
        for index in np.flatnonzero((normals * faces[:, 0]).sum(axis=1) < 0):
            fill = tuple(int(255 * min(channel, 1)) for channel in colours[index])
            canvas.polygon(corners[index].ravel().tolist(), fill=fill)
    return np.asarray(picture)
