"""A game as an animated GIF."""

import io
import os
from collections.abc import Iterable, Sequence
from typing import Any

from PIL import Image, ImageColor

from guesszoo.errors import InputError
from guesszoo.files.atomic import write_atomic
from guesszoo.files.outputs import check_outputs, output_file
from guesszoo.options import whole
from guesszoo.pictures.canvas import BACKGROUND, COLORS, PANEL, TEXT
from guesszoo.pictures.frames import draw_frame, painter

_LAST_SECONDS = 5


def save_gif(
    game: str,
    snapshots: Iterable[dict[str, Any]],
    path: str | os.PathLike[str],
    spectator: bool = False,
    *,
    names: Sequence[str] | None = None,
    width: int = 960,
) -> None:
    """Animate the `env.snapshot()`s of one game. `names` label the seats, and `width` is in pixels."""
    width, snapshots = whole("width", width, 160, 3840), list(snapshots)
    check_outputs({"GIF": path})
    if not snapshots:
        raise InputError("a GIF needs at least one snapshot")
    timed = [(snapshot, seconds) for snapshot in snapshots[:-1] if (seconds := painter(game).seconds(snapshot))]
    timed.append((snapshots[-1], _LAST_SECONDS))
    palette, file = _palette(), io.BytesIO()
    frames = (
        draw_frame(game, snapshot, spectator, names, width).quantize(palette=palette, dither=Image.Dither.NONE)
        for snapshot, _ in timed
    )
    durations = [round(1000 * seconds) for _, seconds in timed]
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)
    with output_file(path, "GIF"):
        write_atomic(os.fspath(path), file.getvalue())


def _palette() -> Image.Image:
    """Our colours and the blends at their edges. One palette for all frames keeps them small and steady."""
    blends = dict.fromkeys(
        tuple(round(a + (b - a) * part) for a, b in zip(ImageColor.getrgb(ink), ImageColor.getrgb(paper), strict=True))
        for part in (0, 0.33, 0.67)
        for ink in COLORS
        for paper in (BACKGROUND, PANEL, TEXT)
    )
    palette = Image.new("P", (1, 1))
    palette.putpalette([channel for color in blends for channel in color])
    return palette
