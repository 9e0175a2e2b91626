"""`guesszoo advice`."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from guesszoo_cli.output import print_json, read_settings, stdout_kept_clean

if TYPE_CHECKING:
    from guesszoo_evaluation.humans.advice import Band


_REFERENCE = "bayes"


def advice(
    agents: Annotated[list[str], Argument(help="One or more agents of Records, such as llm:model=NAME,base_url=URL.")],
    games: Annotated[int | None, Option(help="For each agent.  [default: 4000, or 64 for a text agent]")] = None,
    seed: Annotated[int, Option(help="Names the list of deals.")] = 0,
    plot: Annotated[Path | None, Option(help="Draw the figures into this PNG file.")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="An env option.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Measure how far agents move toward advice, beside real people and bayes."""
    from guesszoo.messages import plain
    from guesszoo_baselines.llm.names import short_name
    from guesszoo_evaluation.humans.advice import real_weights
    from guesszoo_evaluation.humans.advice_plot import CUTS, band_label, check_plot, save_plot
    from guesszoo_evaluation.humans.advice_taking import check_agents, weight_on_advice

    options = read_settings([setting.removeprefix("env.") for setting in settings or ()])
    if plot:
        check_plot(plot)
    with stdout_kept_clean():
        check_agents(agents, options)
        found = {name: weight_on_advice(name, games, seed, progress=True, **options) for name in dict.fromkeys(agents)}
        if _REFERENCE not in found:
            found[_REFERENCE] = weight_on_advice(_REFERENCE, None, seed, **options)
    labels = [short_name(name) for name in found]
    labels = labels if len(set(labels)) == len(labels) else list(found)
    bands = {label: {cut: getattr(own, cut) for cut in CUTS} for label, own in zip(labels, found.values(), strict=True)}
    real = {cut: real_weights(cut) for cut in CUTS}
    if as_json:
        by_agent = {
            name: asdict(own) | _as_json({cut: getattr(own, cut) for cut in CUTS}) for name, own in found.items()
        }
        print_json({"seed": seed, "options": options, "agents": by_agent, "people": _as_json(real)})
    else:
        print("Weight on advice: 0 keeps one's first estimate, and 1 takes the advice. With 95% intervals.")
        rows = [("real people", real), *((plain(label), cuts) for label, cuts in bands.items())]
        width = max(len(label) for label, _ in rows)
        for cut, meaning in CUTS.items():
            print(f"\n{meaning}\n  {'':{width}}" + "".join(f"{band_label(band):>16}" for band in real[cut]))
            for label, cuts in rows:
                cells = {b.low: f"{b.weight:.2f} {b.ci95[0]:.2f}-{b.ci95[1]:.2f}" for b in cuts[cut]}
                print(f"  {label:{width}}" + "".join(f"{cells.get(band.low, '-'):>16}" for band in real[cut]))
        print()
        for label, own in zip(labels, found.values(), strict=True):
            unusable = f", of which {own.unusable:,} gave no usable estimates" if own.unusable else ""
            print(f"{plain(label)}: {own.games:,} games and {own.cards:,} cards{unusable}")
    if plot:
        save_plot(plot, bands)


def _as_json(cuts: "dict[str, list[Band]]") -> dict[str, Any]:
    """JSON has no infinity, so the last band's `high` is null."""
    return {
        cut: [asdict(band) | {"high": None if math.isinf(band.high) else band.high} for band in bands]
        for cut, bands in cuts.items()
    }
