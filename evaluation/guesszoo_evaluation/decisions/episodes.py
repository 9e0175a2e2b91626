"""From a table of decisions to a Minari dataset. The table may have been sorted, or saved again by another program."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError, require
from guesszoo.files.lock import locked
from guesszoo.messages import plain, quoted
from guesszoo.registry import game_class, game_names
from guesszoo_evaluation.decisions.files import open_parquet

_BATCH_ROWS = 2**16


def to_minari(decisions: str | os.PathLike[str], dataset_id: str, agents: str | Sequence[str] | None = None) -> Any:
    """Make a local Minari dataset with an episode for each seat of each game, in that order, and return it.

    `decisions` is a Parquet file that was written with observations. `agents` picks whose seats are taken, by the
    names in its `agent` column; they must share a view. The dataset appears whole or not at all.
    """
    minari, arrow = require("minari", "minari"), require("pyarrow", "parquet")
    file, about = open_parquet(decisions)
    try:
        if "observation" not in file.schema_arrow.names:
            raise InputError("it has no observations; write it with observations=True, or --observations")
        index = file.read(_present(file, ["game", "seat", "step", "last", "agent", about["view_column"]]))
        names, view = _choose(index, about["view_column"], agents)
        order, episodes = _sort_into_episodes(index, names, about)
        seen, acted = _box(about["views"][view]["observation"]), about["views"][view]["action"]
        actions: Any = spaces.Discrete(acted) if isinstance(acted, int) else _box(acted)
        parts: dict[str, Any] = {"observation": seen}
        if isinstance(acted, int):
            parts["action_mask"] = spaces.Box(0, 1, (acted,), np.int8)
        columns = ["action", "reward", "last", "truncated", *parts, *(f"final_{name}" for name in parts)]
        description = f"{', '.join(names)} in guesszoo's {about['game']}, {about['num_players']} players, {view}"
        with _creating(dataset_id, spaces.Dict(parts) if len(parts) > 1 else seen, actions, description) as storage:
            for rows in _whole_episodes(file, _present(file, columns), order, episodes):
                storage.update_episodes(_buffers(rows, parts, actions))
    except (KeyError, TypeError, ValueError, OSError, arrow.ArrowException) as error:
        cause = error if isinstance(error, InputError) else plain(repr(error))
        raise InputError(f"{plain(decisions)} cannot be turned into episodes: {cause}") from error
    finally:
        file.close(force=True)
    return minari.load_dataset(dataset_id)


def _present(file: Any, columns: list[str]) -> list[str]:
    if missing := [name for name in columns if name not in file.schema_arrow.names]:
        raise InputError(f"it has no column {quoted(missing[0])}")
    return columns


def _column(rows: Any, name: str, arrow_type: str) -> Array:
    """In the type that it was written with, which another program may have changed."""
    if rows[name].null_count:
        raise InputError(f"the column {quoted(name)} has empty cells")
    values: Array = rows[name].cast(arrow_type).to_numpy()
    return values


def _choose(index: Any, view_column: str, agents: str | Sequence[str] | None) -> tuple[list[str], str]:
    seated = set(zip(_column(index, "agent", "string"), _column(index, view_column, "string"), strict=True))
    known = sorted({name for name, _ in seated})
    names = known if agents is None else [agents] if isinstance(agents, str) else list(agents)
    if not names or set(names) - set(known):
        raise InputError(f"agents must be among {', '.join(map(quoted, known)) or 'none'}; got {plain(agents)}")
    chosen = sorted(pair for pair in seated if pair[0] in names)
    if len({view for _, view in chosen}) > 1:
        each = ", ".join(f"{quoted(name)} has {plain(view)}" for name, view in chosen)
        raise InputError(f"a dataset has one observation space, so pick agents that share their {view_column}: {each}")
    return names, chosen[0][1]


def _sort_into_episodes(index: Any, names: list[str], about: Mapping[str, Any]) -> tuple[Array, Array]:
    """The places in the file of these agents' rows, in the dataset's order, and the episode of each."""
    game, seat, step = (_column(index, name, "int64") for name in ("game", "seat", "step"))
    order = np.lexsort((step, seat, game))
    game, seat, step, last = game[order], seat[order], step[order], _column(index, "last", "bool")[order]
    ends = np.append((np.diff(game) != 0) | (np.diff(seat) != 0), True)
    gaps = np.where(np.roll(ends, 1), step, np.diff(step, prepend=0))  # since the seat's last decision
    if about["game"] in game_names() and game_class(about["game"]).simultaneous:
        lacking = gaps > 1
    else:  # the seats take turns, so a lost step shows only in a game that has all its seats
        _, starts, counts = np.unique(game, return_index=True, return_counts=True)
        all_seats = np.add.reduceat(ends, starts) == about["num_players"]
        lacking = np.repeat(all_seats & (counts < np.maximum.reduceat(step, starts)), counts)
    chosen = np.isin(_column(index, "agent", "string"), names)[order]
    for faulty, cause in (
        (gaps == 0, "has a row twice; if you joined tables, give their games different numbers"),
        (lacking | (ends != last), "lacks some rows; keep or drop the rows of a seat in a game together"),
    ):
        if (faulty & chosen).any():
            raise InputError(f"game {game[faulty & chosen][0]} {cause}")
    return order[chosen], np.cumsum(ends[chosen]) - ends[chosen]


def _whole_episodes(file: Any, columns: list[str], order: Array, episodes: Array) -> Iterator[Any]:
    """Yields the rows in `order`, as soon as their episodes have been read, so that little is held at a time."""
    import pyarrow

    ranks = np.full(file.metadata.num_rows, -1)
    ranks[order] = np.arange(len(order))
    read_by = np.maximum.accumulate(order)[np.searchsorted(episodes, episodes, side="right") - 1]
    held, read, given = [], 0, 0
    for batch in file.iter_batches(_BATCH_ROWS, columns=columns):
        own, read = ranks[read : read + len(batch)], read + len(batch)
        held.append(pyarrow.table(batch).append_column("rank", [own]).filter(own >= 0))
        if (ready := int(np.searchsorted(read_by, read))) > given:
            rows = pyarrow.concat_tables(held).sort_by("rank")
            yield rows[: ready - given]
            held, given = [rows[ready - given :]], ready


@contextlib.contextmanager
def _creating(dataset_id: str, observations: Any, actions: Any, description: str) -> Iterator[Any]:
    """A dataset's storage in a hidden folder, which moves into place if the block ends well."""
    import minari
    from minari import namespace
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.dataset.minari_storage import MinariStorage
    from minari.storage import get_dataset_path

    try:
        group = parse_dataset_id(dataset_id)[0]
    except (ValueError, TypeError):
        raise InputError(f"a dataset's id looks like records/median-v0; got {quoted(dataset_id)}") from None
    target, hidden = get_dataset_path(dataset_id), get_dataset_path(f".guesszoo.{dataset_id.replace('/', '.')}")
    if target.exists():
        raise InputError(f"the dataset {dataset_id} already exists; choose another id, or use minari.delete_dataset")
    with locked(hidden):
        draft = hidden / "dataset"
        shutil.rmtree(draft, ignore_errors=True)  # left by a kill
        draft.mkdir()
        try:
            storage = MinariStorage.new(draft / "data", observation_space=observations, action_space=actions)
            storage.update_metadata(
                {"dataset_id": dataset_id, "minari_version": minari.__version__, "description": description}
            )
            yield storage
            if group and group not in namespace.list_local_namespaces():
                namespace.create_namespace(group)
            draft.rename(target)
        finally:
            shutil.rmtree(hidden, ignore_errors=True)


def _box(described: Mapping[str, Any]) -> spaces.Box:
    low, high = (np.array(described[end], described["dtype"]) for end in ("low", "high"))
    return spaces.Box(low, high, dtype=low.dtype.type)


def _buffers(rows: Any, parts: Mapping[str, spaces.Box], action_space: Any) -> Iterator[Any]:
    from minari.data_collector import EpisodeBuffer

    actions, rewards = _column(rows, "action", "double"), _column(rows, "reward", "double")
    last, truncated = _column(rows, "last", "bool"), _column(rows, "truncated", "bool")
    seen = {name: _matrix(rows, name, box) for name, box in parts.items()}
    final = {name: _matrix(rows.filter(last), f"final_{name}", box) for name, box in parts.items()}
    if isinstance(action_space, spaces.Box):
        actions = actions[:, None].clip(action_space.low, action_space.high)  # as the game played them
    actions, ends = actions.astype(action_space.dtype), np.flatnonzero(last) + 1
    for episode, own in enumerate(map(slice, np.append(0, ends), ends)):
        observations = {name: np.vstack([seen[name][own], final[name][episode]]) for name in parts}
        yield EpisodeBuffer(
            observations=observations if len(parts) > 1 else observations["observation"],
            actions=actions[own],
            rewards=rewards[own],
            terminations=last[own] & ~truncated[own],
            truncations=last[own] & truncated[own],
        )


def _matrix(rows: Any, name: str, box: spaces.Box) -> Array:
    import pyarrow.compute

    lists = rows[name].combine_chunks()
    if "list" not in str(lists.type) or set(pyarrow.compute.list_value_length(lists).unique().to_pylist()) != {
        *box.shape
    }:
        raise InputError(f"the column {quoted(name)} must hold lists of {box.shape[0]} numbers")
    values: Array = lists.flatten().to_numpy(zero_copy_only=False).astype(box.dtype).reshape(len(rows), -1)
    return values
