"""`guesszoo scenarios`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from guesszoo_cli.output import print_json, stdout_kept_clean

if TYPE_CHECKING:
    from guesszoo_evaluation.scenarios import Score, SuiteResult


def scenarios(
    agent: Annotated[str, Argument(help="A bot, pretrained, a run folder or checkpoint, or python:module:factory.")],
    game: Annotated[str, Option(help="records or wild_guess.")],
    games: Annotated[int | None, Option(help="In each scenario. [default: 6000, or 48 for llm]")] = None,
    seed: Annotated[int, Option(help="Names the list of deals.")] = 0,
    only: Annotated[list[str] | None, Option(metavar="NAME", help="Play only this scenario. Repeat for more.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Play an agent through a game's fixed suite of scenarios."""
    from guesszoo_evaluation.scenarios import run_scenarios

    with stdout_kept_clean():
        result = run_scenarios(agent, game, games, seed, only or (), progress=True)
    if as_json:
        print_json({"agent": agent, **result.to_dict()})
    else:
        _show(agent, result)


def _show(agent: str, result: "SuiteResult") -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from guesszoo.messages import plain
    from guesszoo_evaluation.transcripts import describe_usage

    labels = list(dict.fromkeys(label for score in result.scenarios for label in score.references))
    titles = ["seats", "win rate", *labels, *(f"lead on {label}" for label in labels[:1])]
    table = Table("scenario", *(Column(plain(title), justify="right") for title in titles), box=None, pad_edge=False)
    for score in result.scenarios:
        table.add_row(plain(score.name) + " *" * score.test, str(score.num_players), *_cells(score, labels))
    table.add_row("mean" if result.complete else "partial mean", "", *_cells(result.summary, labels), style="bold")
    if result.test_summary:
        table.add_row("mean of *", "", *_cells(result.test_summary, labels))
    print(f"{plain(agent)} in version {result.version} of the {result.game} suite, seed {result.seed}")
    Console(markup=False, emoji=False, highlight=False).print(table)
    print(f"Per cent of {result.scenarios[0].games:,} games each, +/- half the 95% interval. * marks a test scenario.")
    if illegal := sum(score.illegal for score in result.scenarios):
        print(f"The agent made {illegal:,} illegal moves.")
    if texts := [score.text for score in result.scenarios if score.text]:
        print(f"Replies: {describe_usage(sum(map(Counter, texts), Counter[str]()))}.")
    for name, reason in result.skipped.items():
        print(f"Skipped {plain(name)}: {plain(reason)}")
    if not result.complete:
        print("A partial mean cannot be compared with that of the whole suite.")


def _cells(score: "Score", labels: list[str]) -> list[str]:
    def percent(value: float, ends: tuple[float, float], sign: str = "") -> str:
        return f"{100 * value:{sign}.1f} +/-{50 * (ends[1] - ends[0]):.1f}"

    others = [score.references.get(label) for label in labels]
    rates = [percent(each.win_rate, each.ci95) if each else "" for each in (score, *others)]
    return rates + [percent(each.lead, each.lead_ci95, "+") if each else "" for each in others[:1]]
