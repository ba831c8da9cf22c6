import numpy as np

from engine import Color, MonoBehaviour

from .shapes import add_part, ring_noise, stack_rings


class MountainRing(MonoBehaviour):
    """A range of steep peaks all around its object, to be seen from inside."""

    radius: float
    height: float
    peaks: int = 24
    color: Color = Color.gray
    seed: int = 0

    def Awake(self) -> None:
        random, points = np.random.default_rng(self.seed), 720
        around = np.arange(points) / points * self.peaks
        centres = np.arange(self.peaks)[:, None] + random.uniform(-0.45, 0.45, (self.peaks, 1))
        offsets = (around - centres + self.peaks / 2) % self.peaks - self.peaks / 2
        tops = random.uniform(0.5, 1, (self.peaks, 1)) ** 2
        widths = random.uniform(0.28, 0.55, (self.peaks, 1))
        skyline = (tops * np.exp(-(np.abs(offsets / widths) ** 2.2))).max(axis=0)
        skyline *= 1 + 0.07 * ring_noise(random, (1, points), 260)[0]

        # The rings run from the ridge down to the foot, which makes the slope face inwards.
        level = np.array([1, 0.88, 0.7, 0.4, 0])[:, None]
        folds = ring_noise(random, (1, points), 110) + 0.8 * ring_noise(random, (len(level), points), 220)
        height = self.height * skyline * level
        radius = self.radius - self.height * skyline * (1 - level) * (0.5 + 0.12 * folds)
        shade = 1 - 0.55 * level**3 + 0.3 * folds
        add_part(self.transform, stack_rings(radius, height, shade), self.color)


class Crag(MonoBehaviour):
    """A weathered rock with a flat top, 1 high and about 2 across at its foot."""

    color: Color = Color.gray
    seed: int = 0

    def Awake(self) -> None:
        random, points = np.random.default_rng(self.seed), 36
        outline = np.array([(1.05, 0), (0.95, 0.15), (0.8, 0.36), (0.78, 0.6), (0.7, 0.84), (0.55, 0.98), (0, 1)])
        radius, height = outline.T[..., None]
        clefts = ring_noise(random, (1, points), 12) + 0.7 * ring_noise(random, (len(outline), points), 9)
        ledges = ring_noise(random, (len(outline), points), 5) * height * (1 - height)
        rock = stack_rings(radius * (1 + 0.2 * clefts), height + 0.3 * ledges, (1 + 0.6 * clefts).clip(0.25, 1.4))
        add_part(self.transform, rock, self.color)
