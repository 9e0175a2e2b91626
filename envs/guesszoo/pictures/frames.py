"""One snapshot as one picture."""

from collections.abc import Sequence
from typing import Any

from PIL import Image

from guesszoo.errors import InputError
from guesszoo.games import PAINTERS
from guesszoo.pictures.canvas import SEATS, Canvas

_AGENTS = [f"player_{seat}" for seat in range(len(SEATS))]


def painter(game: str) -> Any:
    if (found := PAINTERS[game]) is None:
        raise InputError(f"{game} has no pictures")
    return found


def draw_frame(
    game: str, snapshot: dict[str, Any], spectator: bool = False, names: Sequence[str] | None = None, width: int = 1280
) -> Image.Image:
    canvas, given = Canvas(width), [str(name) for name in names or ()]
    painter(game).draw(canvas, snapshot, [*given, *_AGENTS[len(given) :]], spectator)
    return canvas.finish()
