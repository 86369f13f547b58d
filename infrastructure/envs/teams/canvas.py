"""Draws agents as discs on a square."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from infrastructure.agent import Array

SIDE = 320
COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#17becf")


class Canvas:
    """Shows the plane from −`reach` to `reach` on both axes, with y pointing up."""

    def __init__(self, reach: float) -> None:
        self.reach, self.image = reach, Image.new("RGB", (SIDE, SIDE), "white")
        self.pen = ImageDraw.Draw(self.image)

    def disc(self, centre: Array, radius: float, colour: str, label: str = "") -> None:
        (x, y), size = self._pixel(centre), radius * SIDE / (2 * self.reach)
        self.pen.ellipse((x - size, y - size, x + size, y + size), fill=colour)
        self.pen.text((x, y), label, fill="white", anchor="mm", font_size=14)

    def line(self, points: Iterable[Array], colour: str, width: int = 1) -> None:
        self.pen.line([self._pixel(point) for point in points], fill=colour, width=width)

    def pixels(self) -> Array:
        return np.array(self.image)

    def _pixel(self, point: Array) -> tuple[float, float]:
        return SIDE * (1 + float(point[0]) / self.reach) / 2, SIDE * (1 - float(point[1]) / self.reach) / 2
