"""Reads a user's file with the reader that the games and trainers use, and words the result."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from guesszoo.errors import InputError
from guesszoo.files.toml import read_toml
from guesszoo.messages import nearest, plain
from guesszoo.records.bank import Bank, load_bank

_HEAD, _TAIL = 15, 5  # rows shown of a long bank
_LONGEST = 300  # characters shown of a cell


class Reading(NamedTuple):
    kind: str
    contents: dict[str, Any]  # JSON-ready
    shown: list[str]  # safe to print, as are the notes
    notes: list[str]


def check_file(name: str) -> Reading:
    if Path(name).suffix.lower() != ".toml":
        try:
            return _describe_bank(load_bank(name))
        except InputError:
            if not _is_toml(name):
                raise
    from guesszoo.files.config import find_config

    path = find_config(name)
    if not (keys := list(read_toml(path))):
        raise InputError(f"{plain(name)}: the file is empty, or holds only comments")
    # Near spellings count, so that the reader which can name the slip gets the file.
    if "game" not in keys and any(nearest(key, ("cards", "blocks"), 0.8) for key in keys):
        return _describe_deck(path)
    tournament = any(nearest(key, ("entrants", "deals", "max_lineups", "outside"), 0.8) for key in keys)
    return _describe_config(name, tournament)


def _is_toml(name: str) -> bool:
    """Whether what is no bank may be a preset's name, or TOML under another ending."""
    try:
        return bool(read_toml(name))
    except InputError:
        return not Path(name).suffix and not Path(name).expanduser().exists()


def _describe_bank(bank: Bank) -> Reading:
    rows, notes, cards = bank.rows(), list(bank.notes), len(bank.cards())
    try:
        bank.require_positive()
    except InputError as error:
        notes.append(str(error))
    if repeats := len(rows) - len({row["question"] for row in rows}):
        notes.append(f"rows that repeat an earlier question, and are kept: {repeats:,}")
    shown = [f"{bank.name}: a question bank ({bank.format})", f"Questions: {len(rows):,}. Cards: {cards:,}."]
    if (left_out := len(rows) - _HEAD - _TAIL) > 0:
        shown += [*map(_show_row, rows[:_HEAD]), f"... and {left_out:,} more, which --json lists ..."]
    shown += map(_show_row, rows[-_TAIL:] if left_out > 0 else rows)
    return Reading("questions", {"format": bank.format, "questions": rows}, shown, notes)


def _show_row(row: dict[str, Any]) -> str:
    cells = {
        key: plain(text[:_LONGEST]) + "..." * (len(text) > _LONGEST) for key, text in row.items() if key != "answer"
    }
    answer = repr(row["answer"]).removesuffix(".0")  # every digit and no separators, since those are what is in doubt
    rest = "".join(f" | {key}: {cells[key]}" for key in ("unit", "category", "source") if cells[key])
    return f"  {cells['question']}\n      answer: {answer}{rest}"


def _describe_deck(path: Path) -> Reading:
    from guesszoo.wild_guess.deck import load_deck
    from guesszoo.wild_guess.game import WildGuess

    deck, hand = load_deck(path), WildGuess.defaults["hand_size"]
    counts, notes = Counter(map(str, deck.cards)), []
    for players in WildGuess.player_counts:
        if min(len(deck.blocks), len(deck.cards)) < players:
            notes.append(f"too few cards or block cards for {players} players")
        elif (each := len(deck.cards) // players) < hand:
            notes.append(f"{players} players need a hand_size of at most {each}")
    shown = [f"{plain(path)}: a deck of {len(deck.cards)} cards and {len(deck.blocks)} block cards."]
    shown += [f"  {count:3} x {card}" for card, count in counts.items()]
    shown += [f"  block: {first} and {second}" for first, second in deck.blocks]
    return Reading("deck", {"cards": counts, "blocks": deck.blocks}, shown, notes)


def _describe_config(name: str, tournament: bool) -> Reading:
    from guesszoo.files.config import dump_config
    from guesszoo.registry import game_class
    from guesszoo_baselines import make_agent

    config: Any
    if tournament:
        from guesszoo_evaluation.tournaments.config import load_config as load_tournament

        kind, config = "tournament", load_tournament(name)
        agents, options = [agent for entrant in config.entrants.values() for agent in entrant], config.env
    else:
        from guesszoo_training.config import load_config as load_training

        kind, config = "training", load_training(name)
        agents, options = [*config.opponents, *(config.evaluation.against or ())], config.table_options
    notes = []
    try:
        setting: Any = game_class(config.game)(**config.env)
        if config.env.get("questions"):
            notes += [f"{setting.bank.name}: {note}" for note in setting.bank.notes]
        for agent in dict.fromkeys(agents):
            if agent.startswith("python:"):
                notes.append(f"{plain(agent)} is not checked, since that would run its code")
            else:
                make_agent(agent, config.game, seed=0, **options)
    except InputError as error:
        raise InputError(f"{plain(name)}: {error}") from None
    lines = [f"# {name}: a {kind} config, with its defaults filled in", *dump_config(config).rstrip().split("\n")]
    return Reading(kind, {"config": config.model_dump(mode="json", by_alias=True)}, [*map(plain, lines)], notes)
