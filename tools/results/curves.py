"""Learning curves: each checkpoint of three runs of a preset, on fresh deals."""

from pathlib import Path

import numpy as np
from tools.results.plots import COLORS, new_figure
from tools.results.runs import IMAGES, SEEDS, print_row, tested, trained, tuned_median, wins

PANELS = (
    ("records", 4, "human", "Records, against three human bots"),
    ("wild_guess", 2, "counter", "Wild Guess, against counter"),
)


def curves(runs: Path, only: list[str]) -> None:
    figure = new_figure(2)
    print_row("Preset", "Against", *(f"Seed {seed}" for seed in SEEDS), header=True)
    for axes, (game, players, against, title) in zip(figure.axes, PANELS, strict=True):
        finals = []
        for seed, color in zip(SEEDS, COLORS, strict=False):
            files = sorted(trained(runs, f"{game}_selfplay", players, seed).folder.glob("at-*.safetensors"))
            millions = [int(file.stem.removeprefix("at-")) / 1e6 for file in files]
            results = [tested(file, game, players, against) for file in files]
            axes.plot(
                millions, [100 * each.win_rate for each in results], "o-", color=color, ms=3, label=f"seed {seed}"
            )
            axes.fill_between(millions, *100 * np.transpose([each.ci95 for each in results]), color=color, alpha=0.15)
            finals.append(wins(results[-1]))
        if game == "records":
            mark = tested(label := tuned_median(players), game, players, against).win_rate
        else:
            mark, label = 1 / players, "an even share"
        axes.axhline(100 * mark, color="gray", linestyle="--", label=label)
        axes.set(title=title, xlabel="million steps", ylabel="% of games won", xlim=(0, None))
        axes.legend(frameon=False)
        print_row(f"`{game}_selfplay`", f"{players - 1} x `{against}`", *finals)
    figure.savefig(IMAGES / "selfplay_curves.png", dpi=100)
