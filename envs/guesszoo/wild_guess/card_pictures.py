"""Playing cards. Suits are drawn as shapes, so they need neither a font nor colour to be told apart."""

import math

from guesszoo.pictures.canvas import BACKGROUND, BLUE, MUTED, PURPLE, RED, RULE, TEXT, Box, Canvas, Point
from guesszoo.wild_guess.deck import Card

TALL = 1.4  # a card's height over its width
INK = {"hearts": RED, "diamonds": RED, "red": RED, "spades": BACKGROUND, "clubs": BACKGROUND, "black": BACKGROUND}

_HEART = [
    (math.sin(t) ** 3, -(13 * math.cos(t) - 5 * math.cos(2 * t) - 2 * math.cos(3 * t) - math.cos(4 * t) + 2.5) / 15)
    for t in (math.tau * step / 48 for step in range(48))
]
_STEM = [(0.06, 0.1), (0.12, 0.7), (0.38, 1.0), (-0.38, 1.0), (-0.12, 0.7), (-0.06, 0.1)]
_STAR = [(r * math.sin(i * math.pi / 5), 0.08 - r * math.cos(i * math.pi / 5)) for i, r in enumerate((1.1, 0.48) * 5)]
_OUTLINES = {
    "hearts": [_HEART],
    "diamonds": [[(0.0, -1.05), (0.78, 0.0), (0.0, 1.05), (-0.78, 0.0)]],
    "spades": [[(0.9 * x, -0.85 * y - 0.22) for x, y in _HEART], _STEM],
    "clubs": [_STEM],
    "wild": [_STAR],
}
_DISCS = {
    "clubs": [(0.0, -0.54, 0.45), (-0.52, 0.2, 0.45), (0.52, 0.2, 0.45), (0.0, 0.0, 0.25)],
    "red": [(0.0, 0.0, 0.9)],
    "black": [(0.0, 0.0, 0.9)],
}


def pip(canvas: Canvas, at: Point, name: str, radius: float) -> None:
    """A suit's sign, a color's dot or a wild's star."""
    ink = INK.get(name, PURPLE)
    for outline in _OUTLINES.get(name, ()):
        canvas.polygon([(at[0] + radius * x, at[1] + radius * y) for x, y in outline], ink)
    for x, y, size in _DISCS.get(name, ()):
        canvas.disc((at[0] + radius * x, at[1] + radius * y), radius * size, ink)


def edges(at: Point, width: float) -> Box:
    return at[0] - width / 2, at[1] - width * TALL / 2, at[0] + width / 2, at[1] + width * TALL / 2


def face(canvas: Canvas, at: Point, width: float, card: Card) -> None:
    left, top, right, bottom = box = edges(at, width)
    canvas.box(box, TEXT, width / 10, RULE, 0.8)
    ink = INK.get(card.suit or "", PURPLE)
    canvas.text((left + 0.09 * width, top + 0.21 * width), str(card.number), 0.32 * width, ink)
    pip(canvas, (at[0], at[1] - 0.03 * width), card.suit or "wild", 0.28 * width)
    if card.wild:
        canvas.text((right - 0.08 * width, top + 0.17 * width), "WILD", 0.17 * width, PURPLE, "r")
    band = (left + 0.08 * width, bottom - 0.36 * width, right - 0.08 * width, bottom - 0.08 * width)
    filled = card.ask == "suit"
    canvas.box(band, RULE if filled else None, width / 14, RULE, 1)
    canvas.text((at[0], bottom - 0.22 * width), card.ask.upper(), 0.19 * width, TEXT if filled else RULE, "m")


def chip(canvas: Canvas, at: Point, card: Card) -> None:
    """A card at thumbnail size: number, sign, and a bar if it asks for the suit."""
    x, y = at
    canvas.box((x - 11.5, y - 11, x + 11.5, y + 11), TEXT, 3, PURPLE if card.wild else None)
    canvas.text((x - 5.5, y - 1), str(card.number), 11 if card.number < 10 else 8, BACKGROUND, "m")
    pip(canvas, (x + 4, y - 1), card.suit or "wild", 5.5)
    if card.ask == "suit":
        canvas.box((x - 8, y + 6.5, x + 8, y + 8.5), RULE)


def pile(canvas: Canvas, at: Point, width: float, count: int, top: Card | None = None) -> None:
    """A stack, as thick as its cards up to a point. It lies face down unless `top` is given."""
    if not count:
        canvas.box(edges(at, width), None, width / 10, RULE)
        return
    for depth in range(min(count - 1, 5), 0, -1):
        under = edges((at[0] + 1.3 * depth, at[1] + 1.8 * depth), width)
        canvas.box(under, TEXT if top else BLUE, width / 10, RULE if top else MUTED, 0.8)
    if top:
        face(canvas, at, width, top)
        return
    canvas.box(edges(at, width), BLUE, width / 10, TEXT, 1.2)
    canvas.disc(at, 0.3 * width, None, MUTED, 1.2)
    canvas.text(at, "?", 0.42 * width, TEXT, "m")
