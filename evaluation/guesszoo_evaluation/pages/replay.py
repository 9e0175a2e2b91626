"""A recorded game as one web page that loads nothing from elsewhere."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.recording import GameRecord, Note
from guesszoo.registry import game_title
from guesszoo.replay import env_options, replay
from guesszoo_baselines import make_agent
from guesszoo_baselines.llm.names import short_name
from guesszoo_evaluation.games import PAGES
from guesszoo_evaluation.grading import losing_move
from guesszoo_evaluation.pages.page import ASSETS, SHARED_FILES, Page, assemble, observed
from guesszoo_evaluation.transcripts import shortened

_SHIPPED_NETWORK = re.compile(r"pretrained:\w+(:deterministic=\w+)?")
_LONGEST_REPLY = 20_000
_OWN_FILES = (ASSETS / "replay.css", ASSETS / "replay.js")


def replay_page(record: GameRecord, *, seats: Sequence[Mapping[str, Any]] = (), blind: bool = False) -> str:
    """The page's HTML. `seats` replace the record's players: each has a `name`, and perhaps the label of its `agent`.

    With `blind`, nothing in the page but those tells the players apart.
    """
    page = page_of(record.game)
    notes = {} if blind else {note.step: note for note in _with_shipped_chances(record).notes}
    lost = losing_move(record)
    frames: list[dict[str, Any]] = []
    remarks: list[dict[str, Any]] = []  # on the moves since the last frame
    for step, env in enumerate(replay(record)):
        snapshot = env.snapshot()
        if not (env.game.simultaneous and snapshot["to_move"]):  # a round shows only once all have written
            for scene in page.scenes(snapshot, env.game.views, blind):
                frames.append({"open": scene.open, "own": scene.own, "hidden": scene.hidden, "remarks": remarks})
                remarks = []
        remark = _remark(notes[step]) if step in notes else {}
        if lost and lost.step == step:
            remark["lost"] = "a win" if lost.had_win else "a draw"
        if remark:
            remarks.append({"seat": snapshot["to_move"], **remark})
    title = game_title(record.game)
    seats = seats or [{"name": name} for name in _names(record, env.game.num_players)]
    data = {"game": record.game, "title": title, "seats": seats, "frames": frames}
    return assemble(f"{title}: a replay", (*SHARED_FILES, *page.files, *_OWN_FILES), data)


def page_of(game: str) -> Page:
    page: Page | None = PAGES[game]
    if page is None:
        raise InputError(f'{game} cannot be shown on a web page: it declares no "page"')
    return page


def agent_label(name: str) -> str:
    """An agent's name as others may see it: with no folder, and no address of a model."""
    if name.startswith("python:"):
        return plain(name.split(":")[1])
    if name.startswith("llm:"):
        return plain(short_name(name))
    return plain(re.split(r"[/\\]", name.rstrip("/\\"))[-1] or name)


def with_chances(record: GameRecord, networks: Mapping[int, str]) -> GameRecord:
    """The record with the chances of the networks that sat in these seats. Give only names that may be loaded."""
    if not networks:
        return record
    page, found = page_of(record.game), {}
    with env_options(record) as options:
        built = {seat: make_agent(name, record.game, seed=0, **options) for seat, name in networks.items()}
    if not (agents := {seat: agent for seat, agent in built.items() if hasattr(agent, "chances")}):
        return record
    for seat, agent in agents.items():
        agent.reset_batch(np.array([seat]), np.zeros(1, np.uint64))
    for step, env in zip(range(len(record.actions)), replay(record), strict=False):
        if (seat := env.possible_agents.index(env.agent_selection)) in agents:
            agent, game = agents[seat], env.game
            view = agent.needs[game.view_option]
            if view == game.views[seat]:  # otherwise it was not this network that played
                found[step] = {"chances": page.chances(agent, game, seat, view)}
                agent.act_batch(observed(game, seat, view), np.array([seat]))  # so that a memory keeps up
    return with_notes(record, found)


def with_replies(record: GameRecord, transcript: Sequence[Mapping[str, Any]]) -> GameRecord:
    """The record with what its text agents replied. `transcript` holds the lines of this one game."""
    if not transcript:
        return record
    steps: dict[int, list[int]] = {}  # by seat
    for step, env in zip(range(len(record.actions)), replay(record), strict=False):
        steps.setdefault(env.possible_agents.index(env.agent_selection), []).append(step)
    found: dict[int, dict[str, Any]] = {}
    for line in transcript:
        note = found.setdefault(steps[line["seat"]][line["move"] - 1], {"replies": []})
        note["replies"].append(line["reply"])
        note["forfeited"] = line["forfeited"]
    return with_notes(record, found)


def with_notes(record: GameRecord, more: Mapping[int, Mapping[str, Any]]) -> GameRecord:
    notes = {note.step: note for note in record.notes}
    for step, fields in more.items():
        notes[step] = notes.get(step, Note(step=step)).model_copy(update=fields)
    return record.model_copy(update={"notes": [notes[step] for step in sorted(notes)]})


def _with_shipped_chances(record: GameRecord) -> GameRecord:
    """A record may come from anybody, so of the agents that it names only the shipped networks are loaded."""
    if record.people is None and not any(note.chances for note in record.notes):
        shipped = {seat: name for seat, name in enumerate(record.players or ()) if _SHIPPED_NETWORK.fullmatch(name)}
        with contextlib.suppress(InputError):  # a player's name may be anything, and a network may not fit
            return with_chances(record, shipped)
    return record


def _names(record: GameRecord, seats: int) -> list[str]:
    players = record.players or [f"player_{seat}" for seat in range(seats)]
    people = record.people or [None] * seats
    return [plain(name) if person else agent_label(name) for name, person in zip(players, people, strict=True)]


def _remark(note: Note) -> dict[str, Any]:
    remark = {
        "chances": list(note.chances.items()),
        "replies": [shortened(reply, _LONGEST_REPLY) for reply in note.replies],
        "forfeited": note.forfeited,
        "stand_in": note.stand_in and agent_label(note.stand_in),
    }
    return {key: value for key, value in remark.items() if value}
