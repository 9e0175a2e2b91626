"""Draws weights on advice beside those of real people."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError, require
from guesszoo.files.outputs import check_outputs, open_output
from guesszoo.messages import plain
from guesszoo_evaluation.humans.advice import Band, real_weights

CUTS = {
    "distance": "Factor between the advice and one's first estimate",
    "record": "Adviser's mean error so far, as a multiple of one's own",
}
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def band_label(band: Band) -> str:
    return f"over {band.low:g}" if math.isinf(band.high) else f"{band.low:g} to {band.high:g}"


def check_plot(path: Path) -> None:
    """Refuse before the work what `save_plot` would refuse after it."""
    if path.suffix.lower() != ".png":
        raise InputError(f"{plain(path)}: the plot is a PNG, so its name must end in .png")
    require("matplotlib", "plot")
    check_outputs({"plot": path})


def save_plot(path: str | os.PathLike[str], agents: Mapping[str, Mapping[str, Sequence[Band]]]) -> None:
    """`agents` holds each one's bands by cut."""
    figure = require("matplotlib.figure", "plot").Figure(figsize=(11, 4.4), layout="constrained")
    for axes, (cut, meaning) in zip(figure.subplots(1, 2, sharey=True), CUTS.items(), strict=True):
        real = real_weights(cut)
        places = {band.low: place for place, band in enumerate(real)}
        lines = [_draw(axes, real, places, 0, color="black", marker="s")]
        for number, cuts in enumerate(agents.values()):
            shift = 0.3 * (number + 1) / max(len(agents), 4)  # so that intervals do not hide each other
            lines.append(_draw(axes, cuts[cut], places, shift, color=_COLORS[number % len(_COLORS)], marker="o"))
        axes.set_xticks(range(len(real)), [band_label(band) for band in real])
        axes.set(xlabel=meaning, ylim=(-0.2, 1.2))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
    figure.axes[0].set_ylabel("Weight on advice (slope), with 95% intervals")
    labels = ["real people", *(plain(name)[:60] for name in agents)]
    legend = figure.legend(lines, labels, loc="outside upper center", ncols=min(len(labels), 4), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    with open_output(path, "plot") as file:
        figure.savefig(file, format="png", dpi=110, metadata={"Software": "guesszoo advice"})


def _draw(axes: Any, bands: Sequence[Band], places: Mapping[float, int], shift: float, **look: Any) -> Any:
    at = [places[band.low] + shift for band in bands]
    axes.vlines(at, [band.ci95[0] for band in bands], [band.ci95[1] for band in bands], look["color"], alpha=0.6)
    return axes.plot(at, [band.weight for band in bands], markersize=5, **look)[0]
