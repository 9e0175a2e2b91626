"""One snapshot as one picture."""

import importlib
from collections.abc import Sequence
from typing import Any

from PIL import Image

from guesszoo.options import choice
from guesszoo.pictures.canvas import SEATS, Canvas
from guesszoo.registry import GAMES

_AGENTS = [f"player_{seat}" for seat in range(len(SEATS))]


def painter(game: str) -> Any:
    return importlib.import_module(f"guesszoo.{choice('game', game, GAMES)}.picture")


def draw_frame(
    game: str, snapshot: dict[str, Any], spectator: bool = False, names: Sequence[str] | None = None, width: int = 1280
) -> Image.Image:
    canvas, given = Canvas(width), [str(name) for name in names or ()]
    painter(game).draw(canvas, snapshot, [*given, *_AGENTS[len(given) :]], spectator)
    return canvas.finish()
