"""Real tables from the games of Records that people played in the browser. Each card of a game is one table."""

import os
from typing import Any

import numpy as np

from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.recording import GameRecord
from guesszoo.records.bank import ORDINARY_SPREAD
from guesszoo.replay import snapshots
from guesszoo_evaluation.humans.real_tables import Seating, sift
from guesszoo_evaluation.saved_games import load_records


def scored_cards(record: GameRecord) -> dict[int, dict[str, Any]]:
    """By their numbers from 0, the cards as a snapshot's `last` has them, each with its question's `spread`."""
    spreads = {asked.question: asked.spread or ORDINARY_SPREAD for asked in record.questions}
    cards = {each["cards_used"] - 1: each["last"] for each in snapshots(record) if each["last"]}
    return {number: card | {"spread": spreads[card["question"]]} for number, card in cards.items()}


def seat_saved_games(path: str | os.PathLike[str], players: int | None) -> Seating:
    """The agents' estimates stay at the table, since the people heard them. Only the people's seats are scored."""
    records = [record for record in load_records(path) if record.game == "records" and any(record.people or ())]
    sizes = sorted({record.options["num_players"] for record in records})
    if not sizes:
        raise InputError(f"{plain(path)} holds no game of Records that people played")
    if players not in sizes and (players is not None or len(sizes) > 1):
        raise InputError(f"{plain(path)} holds tables of {' and '.join(map(str, sizes))}; choose one with --players")
    players = players or sizes[0]
    cards: list[dict[str, Any]] = []
    is_person, helped = [], []
    for record in records:
        if record.options["num_players"] == players:
            stood_in = {(note.step // (2 * players), note.step % players) for note in record.notes if note.stand_in}
            scored = scored_cards(record)
            cards += scored.values()
            is_person += [[person is not None for person in record.people or ()]] * len(scored)
            helped += [[(card, seat) in stood_in for seat in range(players)] for card in scored]
    first, second, truth = (np.array([card[key] for card in cards]) for key in ("first", "second", "answer"))
    people = np.array(is_person)
    # Where a stand-in wrote an estimate, the person's own is blank.
    numbers = np.stack([np.broadcast_to(truth[:, None], first.shape), np.where(helped, np.nan, first), second])
    usable, left_out = sift(numbers[:, people], np.ones(people.sum()))
    people[people] = usable
    if not (kept := people.any(axis=1)).any():
        raise InputError(f"{plain(path)}: no person wrote two positive estimates on any card")
    places: dict[tuple[str, str], int] = {}
    question = [places.setdefault(("", cards[row]["question"]), len(places)) for row in np.flatnonzero(kept)]
    left_out["leftover"] = 0
    return Seating(
        first=first[kept],
        second=second[kept],
        truth=truth[kept],
        question=np.array(question),
        questions=list(places),
        left_out=left_out,
        notes=[],
        people=people[kept],
        spreads=np.array([card["spread"] for card in cards])[kept],
    )
