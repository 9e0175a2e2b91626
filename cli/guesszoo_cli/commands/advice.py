"""`guesszoo advice`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from guesszoo_cli.output import print_json, read_settings, stdout_kept_clean

if TYPE_CHECKING:
    from guesszoo_evaluation.humans.advice_taking import AdviceTaking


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
    from guesszoo_baselines.llm.names import identity, short_name
    from guesszoo_baselines.llm.runs import model_run
    from guesszoo_evaluation.humans.advice import real_weights
    from guesszoo_evaluation.humans.advice_plot import CUTS, check_plot, save_plot
    from guesszoo_evaluation.humans.advice_taking import check_agents, weight_on_advice
    from guesszoo_evaluation.transcripts import require_readable

    options = read_settings(settings)
    if plot:
        check_plot(plot)
    with stdout_kept_clean(), model_run("advice", list(map(identity, agents)), games, seed, options):
        check_agents(agents, options)
        found = {name: weight_on_advice(name, games, seed, progress=True, **options) for name in dict.fromkeys(agents)}
        if _REFERENCE not in found:
            found[_REFERENCE] = weight_on_advice(_REFERENCE, None, seed, **options)
    for name, own in found.items():  # outside the run, which would keep the unreadable replies for its next try
        require_readable(name, own.text)
    by_label = {short_name(own.agent): own for own in found.values()}
    if len(by_label) < len(found):  # one model with several settings
        by_label = {own.agent: own for own in found.values()}
    if as_json:
        people = {cut: [band.to_dict() for band in real_weights(cut)] for cut in CUTS}
        by_name = {name: own.to_dict() for name, own in found.items()}
        print_json({"seed": seed, "options": options, "agents": by_name, "people": people})
    else:
        _print_tables(by_label)
    if plot:
        save_plot(plot, {label: {cut: getattr(own, cut) for cut in CUTS} for label, own in by_label.items()})


def _print_tables(agents: "dict[str, AdviceTaking]") -> None:
    from guesszoo.messages import plain
    from guesszoo_evaluation.humans.advice import real_weights
    from guesszoo_evaluation.humans.advice_plot import CUTS, band_label
    from guesszoo_evaluation.marks import show_marks, show_player

    print("Weight on advice, as a slope: 0 ignores the advice, and 1 takes it. +/- is half the 95% interval.")
    for cut, meaning in CUTS.items():
        real = real_weights(cut)
        rows = [("real people", real, "")]
        rows += [(plain(label), getattr(own, cut), show_marks(own.marks)) for label, own in agents.items()]
        width = max(len(label) for label, _, _ in rows)
        print(f"\n{meaning}\n  {'':{width}}" + "".join(f"{band_label(band):>15}" for band in real))
        for label, bands, marks in rows:
            cells = {band.low: f"{band.weight:z.2f} +/-{(band.ci95[1] - band.ci95[0]) / 2:.2f}" for band in bands}
            figures = "".join(f"{cells.get(band.low, '-'):>15}" for band in real)
            print(f"  {label:{width}}{figures}  {marks}".rstrip())
    print()
    for label, own in agents.items():
        unusable = f", of which {own.unusable:,} gave no usable estimates" if own.unusable else ""
        print(f"{show_player(label, own.played)}: {own.games:,} games and {own.cards:,} cards{unusable}")
