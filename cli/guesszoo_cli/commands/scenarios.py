"""`guesszoo scenarios`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from guesszoo_cli.output import print_json, stdout_kept_clean

if TYPE_CHECKING:
    from guesszoo_evaluation.scenarios import Score, SuiteResult


def scenarios(
    agent: Annotated[str, Argument(help="A bot, pretrained, a run folder or checkpoint, or python:module:factory.")],
    game: Annotated[str, Option(help="records or wild_guess.")],
    games: Annotated[int | None, Option(help="In each scenario. [default: 6000, or 12 for llm]")] = None,
    seed: Annotated[int, Option(help="Names the list of deals.")] = 0,
    only: Annotated[list[str] | None, Option(metavar="NAME", help="Play only this scenario. Repeat for more.")] = None,
    version: Annotated[int | None, Option(help="Of the suite. [default: the newest]")] = None,
    track: Annotated[str | None, Option(help="If the suite has tracks. [default: that of the agent's view]")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Play an agent through a game's fixed suite of scenarios."""
    from guesszoo_evaluation.scenarios import run_scenarios
    from guesszoo_evaluation.transcripts import require_readable, total_usage

    with stdout_kept_clean():
        result = run_scenarios(agent, game, games, seed, only or (), progress=True, version=version, track=track)
    require_readable(result.agent, total_usage(score.text for score in result.scenarios))
    if as_json:
        print_json(result.to_dict())
    else:
        _show(result)


def _show(result: "SuiteResult") -> None:
    from guesszoo.messages import plain
    from guesszoo_evaluation.marks import list_marks, show_marks, show_player
    from guesszoo_evaluation.scenarios import show_suite
    from guesszoo_evaluation.transcripts import describe_usage, total_usage

    labels = list(dict.fromkeys(label for score in result.scenarios for label in score.references))
    titles = ["seats", "win rate", *labels, *(f"lead on {label}" for label in labels[:1])]
    rows: list[tuple[str, str, Score]] = [
        (score.name + " *" * score.test, str(score.num_players), score) for score in result.scenarios
    ]
    rows.append(("mean" if result.complete else "partial mean", "", result.summary))
    if result.test_summary:
        rows.append(("mean of *", "", result.test_summary))
    width = max(len(name) for name, _, _ in rows)

    def print_row(name: str, cells: list[str], marks: str = "") -> None:
        # Not a rich table, which would wrap the marks off their figure's line.
        widths = [5, *(max(len(title), 12) for title in titles[1:])]
        columns = "  ".join(cell.rjust(room) for cell, room in zip(cells, widths, strict=True))
        print(plain(f"{name:{width}}  {columns}  {marks}").rstrip())

    player = show_player(result.agent, result.played)
    print(f"{player} in {show_suite(result.game, result.version, result.track)}, seed {result.seed}")
    print_row("scenario", titles)
    for name, seats, score in rows:
        marks = list(score.marks)
        for label, other in score.references.items():
            marks += [f"{label}: {mark}" for mark in list_marks(truncated=other.truncated)]
        print_row(name, [seats, *_cells(score, labels)], show_marks(marks))
    print(f"Per cent of {result.scenarios[0].games:,} games each, +/- half the 95% interval. * marks a test scenario.")
    if texts := [score.text for score in result.scenarios if score.text]:
        print(f"Replies: {describe_usage(total_usage(texts))}.")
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
