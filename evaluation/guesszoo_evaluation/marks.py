"""A result's marks say what it rests on besides fair play. Every win rate is printed here, with its marks beside it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from guesszoo.messages import plain

_MOST_REASONS = 3  # for forfeits, so that the marks fit on a line


def list_marks(
    *,
    forfeits: Mapping[str, int] | None = None,
    clipped: int = 0,
    illegal: int = 0,
    truncated: int = 0,
    cached: int = 0,
    unfinished: bool = False,
    trained_on: bool = False,
) -> list[str]:
    """A short phrase for each thing that a reader of the result must know. `forfeits` counts moves by reason."""
    marks = []
    if reasons := +Counter(forfeits):
        shown = [f"{reason}: {count:,}" for reason, count in reasons.most_common(_MOST_REASONS)]
        if others := reasons.most_common()[_MOST_REASONS:]:
            shown.append(f"other reasons: {sum(count for _, count in others):,}")
        marks.append(f"{_counted(reasons.total(), 'move')} forfeited ({', '.join(shown)})")
    if clipped:
        marks.append(f"{_counted(clipped, 'action')} clipped")
    if illegal:
        marks.append(_counted(illegal, "illegal move"))
    if truncated:
        marks.append(f"{_counted(truncated, 'game')} truncated")
    if cached:
        marks.append(f"{cached:,} cached {'reply' if cached == 1 else 'replies'}")
    if unfinished:
        marks.append("unfinished run")
    if trained_on:
        marks.append("trained on this scenario")
    return marks


def show_marks(marks: Sequence[str]) -> str:
    return f"[{plain('; '.join(marks))}]" if marks else ""


def show_rate(rate: float, ci95: Sequence[float], marks: Sequence[str]) -> str:
    return f"{rate:.1%} (95% interval {ci95[0]:.1%} to {ci95[1]:.1%}) {show_marks(marks)}".rstrip()


def show_lead(lead: float, ci95: Sequence[float]) -> str:
    return f"{100 * lead:+z.1f} points (95% interval {100 * ci95[0]:+z.1f} to {100 * ci95[1]:+z.1f})"


def show_player(agent: str, played: str | None) -> str:
    """An agent's name, and for a network whether it played sampled or greedy."""
    return plain(f"{agent} ({played})" if played else agent)


def show_result(result: Mapping[str, Any]) -> str:
    """One line for an `Evaluation.to_dict()`, or for an entry of a run's evaluation.json from any release."""
    counts = {key: result.get(key, 0) for key in ("clipped", "illegal", "truncated")}
    line = show_rate(result["win_rate"], result["ci95"], result.get("marks") or list_marks(**counts))
    if result.get("played"):
        line += f", {result['played']}"
    line += f"; even is {1 / result['num_players']:.1%}"
    if other := result.get("reference"):
        theirs = f"{other['win_rate']:.1%} {show_marks(list_marks(truncated=other['truncated']))}".rstrip()
        line += f"; {plain(other['agent'])} wins {theirs}, lead {show_lead(other['lead'], other['lead_ci95'])}"
    return line


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
