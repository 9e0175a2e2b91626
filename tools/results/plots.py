"""The look of the plots."""

from typing import Any

from guesszoo.errors import require

COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")


def new_figure(panels: int) -> Any:
    figure = require("matplotlib.figure", "dev").Figure(figsize=(5 * panels, 3.8), layout="constrained")
    for axes in figure.subplots(1, panels):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure
