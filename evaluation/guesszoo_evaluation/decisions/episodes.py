"""From a table of decisions to a Minari dataset."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError, require
from guesszoo.messages import plain, quoted
from guesszoo_evaluation.decisions.files import open_parquet


def to_minari(decisions: str | os.PathLike[str], dataset_id: str, agents: str | Sequence[str] | None = None) -> Any:
    """Make a local Minari dataset with an episode for each seat of each game, and return it.

    `decisions` is a Parquet file that was written with observations. `agents` picks whose seats are taken, by the
    names in its `agent` column; they must share a view.
    """
    minari, arrow = require("minari", "minari"), require("pyarrow", "parquet")
    file, about = open_parquet(decisions)
    where, dataset = plain(decisions), None
    if "observation" not in file.schema_arrow.names:
        raise InputError(f"{where} has no observations; write it with observations=True, or --observations")
    try:
        names, view = _choose(file, about["view_column"], agents)
        seen, acted = _box(about["views"][view]["observation"]), about["views"][view]["action"]
        actions: Any = spaces.Discrete(acted) if isinstance(acted, int) else _box(acted)
        parts: dict[str, Any] = {"observation": seen}
        if isinstance(acted, int):
            parts["action_mask"] = spaces.Box(0, 1, (acted,), np.int8)
        description = f"{', '.join(names)} in guesszoo's {about['game']}, {about['num_players']} players, {view}"
        dataset = _create(minari, dataset_id, spaces.Dict(parts) if len(parts) > 1 else seen, actions, description)
        for group in range(file.num_row_groups):  # each holds whole games
            rows = file.read_row_group(group)
            rows = rows.filter(np.isin(rows["agent"].cast(arrow.string()).to_numpy(), names))
            if len(rows):
                dataset.update_dataset_from_buffer(list(_episodes(rows, parts, actions)))
    except BaseException as error:
        if dataset is not None:
            minari.delete_dataset(dataset_id)
        damage = isinstance(error, KeyError | TypeError | ValueError | OSError | arrow.ArrowException)
        if damage and not isinstance(error, InputError):
            raise InputError(f"{where} cannot be turned into episodes: {plain(repr(error))}") from error
        raise
    finally:
        file.close(force=True)
    return minari.load_dataset(dataset_id)


def _choose(file: Any, view_column: str, agents: str | Sequence[str] | None) -> tuple[list[str], str]:
    seated: set[tuple[str, str]] = set()
    for group in range(file.num_row_groups):
        pairs = file.read_row_group(group, ["agent", view_column]).group_by(["agent", view_column]).aggregate([])
        seated |= {(pair["agent"], pair[view_column]) for pair in pairs.to_pylist()}
    known = sorted({name for name, _ in seated})
    names = known if agents is None else [agents] if isinstance(agents, str) else list(agents)
    if not names or set(names) - set(known):
        raise InputError(f"agents must be among {', '.join(map(quoted, known))}; got {plain(agents)}")
    chosen = sorted(pair for pair in seated if pair[0] in names)
    if len({view for _, view in chosen}) > 1:
        each = ", ".join(f"{quoted(name)} has {plain(view)}" for name, view in chosen)
        raise InputError(f"a dataset has one observation space, so pick agents that share their {view_column}: {each}")
    return names, chosen[0][1]


def _box(described: Mapping[str, Any]) -> spaces.Box:
    low, high = (np.array(described[end], described["dtype"]) for end in ("low", "high"))
    return spaces.Box(low, high, dtype=low.dtype.type)


def _create(minari: Any, dataset_id: str, observations: Any, actions: Any, description: str) -> Any:
    from minari.dataset.minari_dataset import parse_dataset_id

    try:
        parse_dataset_id(dataset_id)  # Minari itself would make the folder first
    except (ValueError, TypeError):
        raise InputError(f"a dataset's id looks like records/median-v0; got {quoted(dataset_id)}") from None
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="minari")  # it asks for an author, a link and a registered env
            return minari.create_dataset_from_buffers(
                dataset_id, [], observation_space=observations, action_space=actions, description=description
            )
    except ValueError as error:
        raise InputError(plain(error)) from None


def _episodes(rows: Any, parts: Mapping[str, spaces.Box], action_space: Any) -> Iterator[Any]:
    from minari.data_collector import EpisodeBuffer

    rows = rows.sort_by([("game", "ascending"), ("seat", "ascending"), ("step", "ascending")])
    seen = {name: _matrix(rows[name], box) for name, box in parts.items()}
    final = {name: _matrix(rows[f"final_{name}"], box) for name, box in parts.items()}
    actions, rewards, last, truncated = (rows[name].to_numpy() for name in ("action", "reward", "last", "truncated"))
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


def _matrix(lists: Any, box: spaces.Box) -> Array:
    values: Array = lists.combine_chunks().flatten().to_numpy().astype(box.dtype).reshape(-1, box.shape[0])
    return values
