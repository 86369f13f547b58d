"""An orchard whose rewards are met by chance, in a picture that is hard to read."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from infrastructure.agent import Array
from infrastructure.envs.array_tasks import ArrayTask
from infrastructure.envs.spaces import Spaces

SIDE, PIXELS = 12, 4  # The orchard's side in cells, and a cell's in pixels.
FRUIT = np.array([1, 1, 1, -1, -1, -1])  # Each fruit's reward: three apples, and three lemons.
PATTERNS = {1: ".##. #..# #..# .##.", -1: "##.. ##.. ..## ..##"}
TINT, GRAIN, CONTRAST = 70, 20, 25  # How far a tile, a pixel and a fruit's pattern change the brightness.
HEADINGS = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])  # Up, right, down and left.
FORWARD, TURNS = 0, np.array([0, -1, 1])  # The actions: forward, turn left, and turn right.
# For each heading, where the 3 × 3 cells in view lie from the walker. The farthest row comes first.
VIEWS = np.array(
    [
        [[ahead * forward + aside * right for aside in (-1, 0, 1)] for ahead in (3, 2, 1)]
        for forward, right in zip(HEADINGS, np.roll(HEADINGS, -1, axis=0), strict=True)
    ]
)
FRAME = (3, 3 * PIXELS, 3 * PIXELS)
WALKER = (40, 100, 220)


class Orchard(ArrayTask):
    """Walking on to an apple gives a reward of 1, and a lemon −1. The fruit then vanishes. The edges wrap round.

    The agent sees the 3 × 3 cells in front of it, as `[3, 12, 12]` uint8. Each episode has a new floor of random
    tints. A fruit is a faint pattern on its tile, in a random colour, so only its shape tells its kind.

    Attributes:
        floor, tiles: [N, SIDE, SIDE, 3, PIXELS, PIXELS], each cell's picture without its fruit and with it.
        pay: [N, SIDE, SIDE], the reward for walking on to each cell.
        places: [N, 2], the walker's row and column.
    """

    def __init__(self, count: int, *, contrast: int = CONTRAST) -> None:
        self.spaces = Spaces(Box(0, 255, FRAME, np.uint8), Discrete(len(TURNS)))
        marks = np.array([[list(row) for row in PATTERNS[kind].split()] for kind in FRUIT])
        self.patterns = np.where(marks == "#", contrast, -contrast)[:, None]
        self.floor = np.zeros((count, SIDE, SIDE, 3, PIXELS, PIXELS), dtype=np.uint8)
        self.tiles, self.pay = self.floor.copy(), np.zeros((count, SIDE, SIDE))
        self.places, self.headings = np.zeros((count, 2), dtype=int), np.zeros(count, dtype=int)
        self.copies = np.arange(count)

    def start(self, copies: Array, rng: np.random.Generator) -> None:
        count = len(copies)
        self.floor[copies] = self.tiles[copies] = random_tiles(rng, count, SIDE, SIDE)
        cells = rng.random((count, SIDE * SIDE)).argsort()[:, : len(FRUIT) + 1]  # All are different.
        rows, columns = np.divmod(cells, SIDE)
        self.places[copies] = np.stack([rows[:, 0], columns[:, 0]], axis=-1)
        self.headings[copies] = rng.integers(len(HEADINGS), size=count)

        fruit = copies[:, None], rows[:, 1:], columns[:, 1:]
        colours = rng.choice([-1, 1], (count, len(FRUIT), 3, 1, 1))
        self.tiles[fruit] = (self.floor[fruit] + colours * self.patterns).clip(0, 255)
        self.pay[copies] = 0
        self.pay[fruit] = FRUIT

    def advance(self, actions: Array) -> tuple[Array, Array]:
        self.headings = (self.headings + TURNS[actions]) % len(HEADINGS)
        self.places = (self.places + (actions == FORWARD)[:, None] * HEADINGS[self.headings]) % SIDE
        here = self.copies, *self.places.T
        rewards = self.pay[here]
        self.pay[here], self.tiles[here] = 0, self.floor[here]
        return rewards, np.zeros(len(actions), dtype=bool)

    def observe(self) -> Array:
        seen = (self.places[:, None, None] + VIEWS[self.headings]) % SIDE
        return as_frames(self.tiles[self.copies[:, None, None], seen[..., 0], seen[..., 1]])

    def draw(self) -> Array:
        """The whole orchard from above, with its apples in red and its lemons in yellow."""
        picture = np.full((SIDE, SIDE, 3), 235, dtype=np.uint8)
        picture[tuple(((self.places[0] + VIEWS[self.headings[0]]) % SIDE).T)] = 200
        picture[self.pay[0] > 0], picture[self.pay[0] < 0] = (220, 40, 40), (240, 200, 60)
        picture[tuple(self.places[0])] = WALKER
        return picture


class FarOrchard(Orchard):
    """The orchard lies at the end of a path with `forks` forks, each of which always shows the same picture.

    At a fork, one action leads on to the next fork, and the other two lead back to the first.

    Attributes:
        passed: [N], the number of forks behind the walker.
    """

    def __init__(self, count: int, *, forks: int, contrast: int = CONTRAST) -> None:
        super().__init__(count, contrast=contrast)
        rng = np.random.default_rng(0)
        self.ways_on, self.signs = (
            rng.integers(len(TURNS), size=forks),
            as_frames(random_tiles(rng, forks, 3, 3)),
        )
        self.forks, self.passed = forks, np.zeros(count, dtype=int)

    def start(self, copies: Array, rng: np.random.Generator) -> None:
        super().start(copies, rng)
        self.passed[copies] = 0

    def advance(self, actions: Array) -> tuple[Array, Array]:
        on_path = self.passed < self.forks
        passed = self.passed[on_path]
        self.passed[on_path] = np.where(actions[on_path] == self.ways_on[passed], passed + 1, 0)
        return super().advance(np.where(on_path, FORWARD + 1, actions))  # Turning on the spot eats nothing.

    def observe(self) -> Array:
        frames, on_path = super().observe(), self.passed < self.forks
        frames[on_path] = self.signs[self.passed[on_path]]
        return frames


def random_tiles(rng: np.random.Generator, *shape: int) -> Array:
    """`[*shape, 3, PIXELS, PIXELS]` grey tiles, each with a random tint and a random grain."""
    tints = rng.integers(128 - TINT, 128 + TINT, (*shape, 3, 1, 1), dtype=np.int16, endpoint=True)
    grain = rng.integers(-GRAIN, GRAIN, (*shape, 3, PIXELS, PIXELS), dtype=np.int16, endpoint=True)
    return (tints + grain).astype(np.uint8)


def as_frames(tiles: Array) -> Array:
    """Join `[N, 3, 3, C, PIXELS, PIXELS]` tiles into `[N, C, H, W]` images."""
    return tiles.transpose(0, 3, 1, 4, 2, 5).reshape(-1, *FRAME)
