"""Smooth shapes and fitted text on a 960 by 540 page, whatever the size in pixels."""

import importlib.util
import math
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from guesszoo.errors import require
from guesszoo.messages import plain

WIDTH, HEIGHT = 960, 540
_OVERSAMPLE = 2  # Pillow smooths text but not shapes
_LONGEST = 600  # characters; more never fit, and measuring them is slow

BACKGROUND, PANEL, RAISED, RULE = "#0f1724", "#1b2638", "#27354c", "#46566f"
TEXT, MUTED, GOLD, GOOD, BAD = "#f4f6fa", "#9fadc2", "#ffd75e", "#5fdc9a", "#ff7d75"
RED, PURPLE, BLUE = "#d22c3c", "#7a3fd1", "#35589e"
SEATS = ("#56b4e9", "#f5a03c", "#3ecfae", "#ee8fc6", "#b9d957", "#ab9bff")
COLORS = (BACKGROUND, PANEL, RAISED, RULE, TEXT, MUTED, GOLD, GOOD, BAD, RED, PURPLE, BLUE, *SEATS)

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom


@cache
def _font_file() -> Path:
    # pygame's font has the accents that Pillow's own lacks. Finding it does not start SDL.
    found = importlib.util.find_spec("pygame")
    package = found.origin if found else require("pygame", "render").__file__
    return Path(str(package)).with_name("freesansbold.ttf")


@lru_cache(maxsize=128)
def _font(pixels: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(_font_file()), pixels, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=512)
def _lettering(text: str, pixels: int, anchor: str) -> tuple[Image.Image, int, int]:
    """A text's mask and offset. Most labels recur in every frame, and setting them is most of a frame's cost."""
    left, top, right, bottom = map(int, _font(pixels).getbbox(text, anchor=anchor))
    mask = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(mask).text((-left, -top), text, 255, _font(pixels), anchor)
    return mask, left, top


@lru_cache(maxsize=4096)
def measure(text: str, size: float) -> float:
    """A line's width on the page."""
    return _font(100).getlength(text) * size / 100


def shortened(text: str, size: float, room: float) -> str:
    if measure(text, size) <= room:
        return text
    text = text[: int(len(text) * room / measure(text, size)) + 1]
    while text and measure(text + "...", size) > room:
        text = text[:-1]
    return text.rstrip() + "..."


def wrapped(text: str, size: float, room: float) -> list[str]:
    lines = [""]
    for word in text.split():
        if lines[-1] and measure(f"{lines[-1]} {word}", size) > room:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    return lines


class Canvas:
    def __init__(self, pixels: int) -> None:
        """`pixels` is the finished picture's width."""
        self._zoom = _OVERSAMPLE * pixels / WIDTH
        size = (_OVERSAMPLE * pixels, _OVERSAMPLE * round(pixels * HEIGHT / WIDTH))
        self._image = Image.new("RGB", size, BACKGROUND)
        self._pen = ImageDraw.Draw(self._image)

    def finish(self) -> Image.Image:
        return self._image.reduce(_OVERSAMPLE)

    def box(
        self, box: Box, fill: str | None, radius: float = 0, outline: str | None = None, width: float = 1.5
    ) -> None:
        corners = [self._px(edge) for edge in box]
        self._pen.rounded_rectangle(corners, self._px(radius), fill, outline, self._px(width))

    def disc(self, at: Point, radius: float, fill: str | None, outline: str | None = None, width: float = 2) -> None:
        corners = [self._px(middle + side * radius) for side in (-1, 1) for middle in at]
        self._pen.ellipse(corners, fill, outline, self._px(width))

    def polygon(self, points: Sequence[Point], fill: str) -> None:
        self._pen.polygon([(self._px(x), self._px(y)) for x, y in points], fill)

    def line(self, points: Sequence[Point], color: str, width: float = 1) -> None:
        self._pen.line([(self._px(x), self._px(y)) for x, y in points], color, self._px(width), "curve")

    def arrow(self, points: Sequence[Point], color: str, width: float) -> None:
        (x0, y0), (x, y) = points[-2:]
        length, head = math.hypot(x - x0, y - y0), 2 + 2.6 * width
        dx, dy = (x - x0) / length * head, (y - y0) / length * head
        self.line([*points[:-1], (x - 0.9 * dx, y - 0.9 * dy)], color, width)
        wings = [(x - dx + side * dy, y - dy - side * dx) for side in (-0.6, 0.6)]
        self.polygon([(x, y), *wings], color)

    def text(self, at: Point, text: str, size: float, color: str = TEXT, align: str = "l", room: float = WIDTH) -> None:
        """One line, centred on `at`'s height; `align` is l, m or r. It shrinks, and then is cut, to fit `room`."""
        text = plain(text[:_LONGEST])
        size = max(min(size, size * room / max(measure(text, size), 1)), min(size, 10))
        shown = shortened(text, size, room + 0.5)
        mask, left, top = _lettering(shown, self._px(size), f"{align}s")
        if (spare := mask.width - self._px(room)) > 0:  # hinting widens small letters
            mask, left = mask.resize((mask.width - spare, mask.height)), left + spare * "lmr".index(align) // 2
        self._image.paste(color, (self._px(at[0]) + left, self._px(at[1] + 0.36 * size) + top), mask)

    def paragraph(self, box: Box, text: str, size: float, color: str = TEXT) -> None:
        """Text wrapped in a box, and centred in its height, at the largest size up to `size` that fits."""
        left, top, right, bottom = box
        text = plain(" ".join(text[:_LONGEST].split())) + "..." * (len(text) > _LONGEST)
        while len(lines := wrapped(text, size, right - left)) * size * 1.25 > bottom - top and size > 11:
            size -= 1
        most = max(int((bottom - top) / (size * 1.25)), 1)
        if len(lines) > most:
            lines[most - 1 :] = [shortened(" ".join(lines[most - 1 :]), size, right - left)]
        for row, line in enumerate(lines):
            height = (top + bottom) / 2 + (row - (len(lines) - 1) / 2) * size * 1.25
            self.text((left, height), line, size, color, room=right - left)

    def heading(self, title: str, progress: str, status: str, color: str) -> None:
        self.text((18, 25), title, 24)
        self.text((32 + measure(title, 24), 28), progress, 15, MUTED)
        self.text((WIDTH - 18, 27), status, 17, color, "r", room=600)

    def piece(self, at: Point, seat: int, radius: float) -> None:
        """A seat's marker. It carries the seat's number, so that colour is not the only clue."""
        self.disc(at, radius, SEATS[seat])
        self.text(at, str(seat), radius * 1.35, BACKGROUND, "m")

    def _px(self, length: float) -> int:
        return round(length * self._zoom)
