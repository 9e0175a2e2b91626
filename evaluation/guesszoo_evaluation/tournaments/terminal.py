"""The standings in a terminal."""

from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from guesszoo.messages import plain
from guesszoo.registry import game_title
from guesszoo_baselines.factory import split_name
from guesszoo_baselines.llm.names import short_name
from guesszoo_evaluation.marks import show_marks
from guesszoo_evaluation.transcripts import describe_usage


def show_rank(row: dict[str, Any]) -> str:
    """A range, for an entrant that cannot be told from some others."""
    best, worst = row["rank_ci95"]
    return str(best) if best == worst else f"{best}-{worst}"


def network_version(name: str, agent: str) -> str:
    """Which shipped network an entrant is, as far as its name does not say: "v1" for one named "pretrained"."""
    network = split_name(agent)[0]
    if not network.startswith("pretrained:") or name.startswith(network):
        return ""
    return network.removeprefix("pretrained:") if name.startswith("pretrained") else network


def show_entrant(row: dict[str, Any]) -> str:
    """What follows its name: the version of a shipped network or the number of training seeds, and how it played."""
    seeds = len(row["training_seeds"])
    which = f"{seeds} seeds" if seeds else network_version(row["name"], row["agent"])
    return ", ".join(filter(None, (which, row["played"])))


def standings_table(found: dict[str, Any]) -> RenderableType:
    rows = found["standings"]
    marked = any(row["marks"] for row in rows)
    table = Table(
        Column("Rank", justify="right", no_wrap=True),
        Column("Entrant", overflow="fold"),
        *(Column(header, justify="right", no_wrap=True) for header in ("Win rate", "95%", "Rating", "95%")),
        *([Column("Marks", overflow="fold")] if marked else []),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        collapse_padding=True,
    )
    for row in rows:
        detail = plain(show_entrant(row))
        (low, high), (worst, best) = row["win_rate_ci95"], row["rating_ci95"]
        table.add_row(
            show_rank(row),
            Text.assemble((plain(row["name"]), "bold"), f" ({detail})" if detail else ""),
            f"{row['win_rate']:.1%}",
            Text(f"{100 * low:.1f}-{100 * high:.1f}", "dim"),
            f"{row['rating']:.0f}",
            Text(f"{worst:.0f} to {best:.0f}", "dim"),
            *([Text(show_marks(row["marks"]).strip(), "yellow")] if marked else []),
        )
    title = f"{game_title(found['game'])}, {found['num_players']} players: {found['games']:,} games"
    notes = [f"Wins by seat: {', '.join(format(seat['win_rate'], '.1%') for seat in found['seats'])}."]
    for place, row in enumerate(rows):
        if below := [other["name"] for other in rows[place + 1 :] if other["name"] in row["tied_with"]]:
            notes.append(f"These games are too few to rank {row['name']} above {', '.join(below)}.")
    notes += [
        f"{row['name']} forfeited {fault['moves']:,} moves in {fault['games']:,} games ({fault['kind']}), "
        f"first in game {fault['first_game']}: {fault['message']}"
        for row in rows
        for fault in row["faults"]
    ]
    notes += [f"Replies of {short_name(row['name'])}: {describe_usage(row['text'])}." for row in rows if "text" in row]
    notes += found["notes"]
    heading = Text.assemble((title, "bold"), f" on {found['deals']:,} deals, seed {found['seed']}")
    return Group(heading, table, *(Text(plain(note)) for note in notes))
