"""Records of games: a seed, the options and the actions, from which a game is played again exactly.

A record needs no other file: the game's `Recorder` puts into it what the game took from files.
"""

import contextlib
import hashlib
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.atomic import read_versioned, write_versioned
from guesszoo.files.config import validate
from guesszoo.files.outputs import output_file
from guesszoo.games import RECORDERS
from guesszoo.messages import plain
from guesszoo.modules import game_module
from guesszoo.options import choice, whole
from guesszoo.recording import GameRecord, Recorder
from guesszoo.registry import GAMES, game_class
from guesszoo.seeds import read_seed

VERSION = 2
_NOT_KEPT = ("render_mode", "spectator", "illegal_action")


def make_record(
    game: str,
    seed: int,
    actions: Iterable[Any],
    options: Mapping[str, Any] | None = None,
    *,
    players: Sequence[str] | None = None,
    reset_options: Mapping[str, Any] | None = None,
) -> GameRecord:
    """The record of `env(**options)` after `reset(seed, reset_options)` and these steps, `None`s left out.

    `game` may name a version, as the env's `metadata["name"]` does.
    """
    options, seed = dict(options or {}), read_seed(seed)
    if (versioned := re.fullmatch(r"(.+)_v(\d+)", str(game))) and versioned[1] in GAMES:
        game, version = versioned[1], whole("the version", int(versioned[2]), 0, game_class(versioned[1]).version)
        options = game_class(game).defaults_of(version) | {
            key: value for key, value in options.items() if value is not None
        }
    given = {key: value for key, value in options.items() if key not in _NOT_KEPT}
    env = game_module(game).env(**given)
    setting, recorder, checked = env.game, (RECORDERS[game] or Recorder)(env.game), []
    actions = [action for action in actions if action is not None]
    for step, _ in enumerate(_play(env, seed, reset_options, actions)):
        if step < len(actions):
            checked.append(setting.read_action(env.possible_agents.index(env.agent_selection), actions[step]))
        recorder.note()
    # Defaults are spelled out, so that a later change of them cannot alter the game.
    kept = {key: value for key, value in setting.options.items() if key not in (*_NOT_KEPT, *setting.file_options)}
    return GameRecord(
        game=game,
        seed=seed,
        options=_as_json(kept | recorder.options()),
        reset_options=_as_json(dict(reset_options or {})),
        players=None if players is None else list(players),
        actions=checked,
        result=_result(env),
        **recorder.contents(),
    )


def save_record(path: str | Path, record: GameRecord) -> None:
    with output_file(path, "record"):
        write_record(path, record)


def write_record(path: str | Path, record: GameRecord) -> None:
    """For a name of our own making. No later output replaces the file."""
    content = record.model_dump(exclude_defaults=True)
    write_versioned(path, "replay", VERSION, {**content, "checksum": _checksum(content)})


def load_record(path: str | Path) -> GameRecord:
    """A record that has been checked, by playing it through."""
    document = read_versioned(path, "replay", VERSION)
    content = {key: value for key, value in document.items() if key not in ("format", "version", "checksum")}
    record = validate(GameRecord, content, f"{plain(path)}: damaged")
    if document.get("checksum") != _checksum(content):
        raise InputError(f"{plain(path)}: damaged: its contents do not match its checksum")
    try:
        record = _from_version_1(record) if document["version"] == 1 else record
        for _ in replay(record):
            pass
    except InputError as error:
        raise InputError(f"{plain(path)}: cannot be replayed: {error}") from None
    return record


def replay(record: GameRecord, render_mode: str | None = None, spectator: bool = False) -> Iterator[Any]:
    """Yield the game's AEC env, always the same object, after the deal and after every action."""
    with env_options(record) as options:
        env = game_module(record.game).env(render_mode=render_mode, spectator=spectator, **options)
    for names in (record.players, record.people):
        if names is not None and len(names) != env.game.num_players:
            raise InputError(f"it names {len(names)} players for {env.game.num_players} seats")
    yield from _play(env, record.seed, record.reset_options, record.actions)
    if _result(env) != record.result:
        raise InputError(f"its actions lead to {_result(env)}, not to the recorded {plain(record.result)}")


def snapshots(record: GameRecord) -> Iterator[dict[str, Any]]:
    """The whole table after the deal and after every action."""
    return (env.snapshot() for env in replay(record))


@contextlib.contextmanager
def env_options(record: GameRecord) -> Iterator[dict[str, Any]]:
    """The options that deal the recorded game. The files that they name last as long as the block."""
    file_options, files = game_class(record.game).file_options, {}
    if stray := [key for key in record.options if key in (*_NOT_KEPT, *file_options)]:
        raise InputError(f"a record's options cannot hold {stray[0]!r}")
    with tempfile.TemporaryDirectory() as folder:
        for key, (ending, text) in (RECORDERS[record.game] or Recorder).files(record).items():
            files[key] = Path(folder, choice("a record's file", key, file_options) + ending)
            files[key].write_text(text, "utf-8", "replace")
        yield record.options | files


def _from_version_1(record: GameRecord) -> GameRecord:
    """It has no people or notes, and leaves out the options that had their defaults."""
    kind = game_class(record.game)
    defaults = {key: value for key, value in kind.defaults_of(0).items() if key not in kind.file_options}
    given = {key: value for key, value in record.options.items() if value is not None}
    return record.model_copy(update={"options": _as_json(defaults) | given})


def _play(env: Any, seed: int, options: Mapping[str, Any] | None, actions: Sequence[Any]) -> Iterator[Any]:
    env.warn_illegal = False
    env.reset(seed=seed, options=options)
    yield env
    for action in actions:
        env.step(action)
        yield env


def _result(env: Any) -> dict[str, Any]:
    snapshot = env.snapshot()
    return {key: snapshot[key] for key in (RECORDERS[env.game.name] or Recorder).result or snapshot}


def _as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


def _checksum(content: Mapping[str, Any]) -> str:
    # Other programs write 1.0 as 1, so every number counts as a float.
    same_numbers = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(same_numbers, sort_keys=True).encode()).hexdigest()[:16]
