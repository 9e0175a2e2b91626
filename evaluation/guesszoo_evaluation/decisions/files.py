"""A table of decisions on disk, as Parquet or CSV, written a part at a time."""

import contextlib
import csv
import importlib.metadata
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from gymnasium import spaces

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError, require
from guesszoo.files.atomic import check_version
from guesszoo.files.outputs import check_outputs, open_output
from guesszoo.game import Game
from guesszoo.messages import plain, spreadsheet_text
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.results import settings_as_json

VERSION = 1
_KIND = "decisions"
_DESCRIPTION = "description of decisions"
_ABOUT = b"PANDAS_ATTRS"  # the key of a Parquet file's metadata that pandas reads into `attrs`
_FIRST = ("game", "deal", "step", "seat", "agent")


def check_decisions_file(path: Any, observations: bool) -> None:
    """Refuse, before any game is played, what could not be written afterwards. `path` may be None."""
    if path is None:
        if observations:
            raise InputError("observations go into a table of decisions, so name a file for the decisions too")
        return
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"a file of decisions must end in .parquet or .csv; got {plain(path)}")
    if _is_parquet(path):
        require("pyarrow", "parquet")
    check_outputs(_outputs(path))


def open_parquet(path: str | os.PathLike[str]) -> tuple[Any, dict[str, Any]]:
    """A table of decisions as a `ParquetFile`, and what it says about itself."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    try:
        # As a local file: pyarrow would take a name such as s3://... for an address.
        file = parquet.ParquetFile(arrow.OSFile(os.fspath(Path(path).expanduser())), page_checksum_verification=True)
        about = json.loads((file.schema_arrow.metadata or {}).get(_ABOUT, "{}"))
    except (OSError, ValueError, RecursionError, arrow.ArrowException) as error:
        raise InputError(f"{plain(path)}: cannot be read as a Parquet file of decisions: {plain(error)}") from None
    if not about:
        file.close(force=True)
        raise InputError(
            f"{plain(path)} lacks the description that guesszoo stores with its decisions. If another program saved "
            "it, copy that back in pandas: table.attrs = pandas.read_parquet(original).attrs"
        )
    return file, check_version(about, _KIND, VERSION, os.fspath(path))


@contextlib.contextmanager
def writing_decisions(
    path: str | os.PathLike[str],
    setting: Game,
    config: Mapping[str, Any],
    agents: Mapping[str, Sequence[Any]],
    observations: bool,
    labels: Mapping[str, Sequence[str]] = {},
) -> Iterator["DecisionsFile"]:
    """The file appears only if the block ends well.

    `agents` holds columns with a value for each agent; among them are `agent` and the game's view option.
    """
    about = {
        "format": f"guesszoo-{_KIND}",
        "version": VERSION,
        "guesszoo": importlib.metadata.version("guesszoo"),
        "game": setting.name,
        "num_players": setting.num_players,
        "config": settings_as_json(config),
        "options": settings_as_json(setting.options),  # with the defaults, which a later release may change
        "view_column": setting.view_option,
        "views": {view: _describe(setting, view) for view in agents[setting.view_option] if observations},
    }
    writer = _ParquetFile if _is_parquet(path) else _CsvFile
    with contextlib.ExitStack() as stack:
        if writer is _CsvFile:
            description = stack.enter_context(open_output(_outputs(path)[_DESCRIPTION], _DESCRIPTION, text=True))
            description.write(json.dumps(about, indent=2) + "\n")
        raw = stack.enter_context(open_output(path, _KIND, text=writer is _CsvFile))
        yield stack.enter_context(contextlib.closing(writer(raw, setting, about, agents, observations, labels)))


class DecisionsFile:
    """Takes columns of numbers, and gives those that stand for text their words."""

    def __init__(
        self,
        raw: IO[Any],
        setting: Game,
        about: Mapping[str, Any],
        agents: Mapping[str, Sequence[Any]],
        observations: bool,
        labels: Mapping[str, Sequence[str]],
    ) -> None:
        self._raw, self._about, self.observations = raw, about, observations
        self.terms = BEHAVIOURS[setting.name].terms
        self._labels = {**self.terms.labels, **labels}
        self._by_agent = {name: np.array(values) for name, values in agents.items()}
        for name, values in agents.items():
            if isinstance(values[0], str):
                self._labels[name] = words = list(dict.fromkeys(values))
                self._by_agent[name] = np.array([words.index(value) for value in values], np.int32)
        views = agents[setting.view_option]
        self.observation_dtype = np.result_type(*{setting.layouts[view].dtype for view in views})
        self.observation_sizes = np.array([setting.layouts[view].size for view in views])
        self.mask_sizes = np.array([setting.mask_size(view) for view in views])

    def write(self, columns: dict[str, Array]) -> None:
        """`agent` holds the agents' numbers. A column with two dimensions is padded to the longest view."""
        agents = columns["agent"]
        own = {name: values[agents] for name, values in self._by_agent.items()}
        flat = {name: values for name, values in columns.items() if values.ndim == 1}
        ragged = {}
        for name, values in columns.items():
            if values.ndim == 2:
                sizes = (self.observation_sizes if name.endswith("observation") else self.mask_sizes)[agents]
                ragged[name] = values, sizes * columns["last"] if name.startswith("final_") else sizes
        self._write({name: flat[name] for name in _FIRST} | own | flat | own, ragged)

    def close(self) -> None:
        pass

    def _write(self, flat: dict[str, Array], ragged: dict[str, tuple[Array, Array]]) -> None:
        raise NotImplementedError


class _ParquetFile(DecisionsFile):
    _writer: Any = None

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _write(self, flat: dict[str, Array], ragged: dict[str, tuple[Array, Array]]) -> None:
        import pyarrow.parquet

        words = {name: [plain(word) for word in words] for name, words in self._labels.items()}
        columns = {name: _as_arrow(values, words.get(name)) for name, values in flat.items()}
        for name, (values, sizes) in ragged.items():
            starts, used = np.append(0, sizes.cumsum()), np.arange(values.shape[1]) < sizes[:, None]
            columns[name] = pyarrow.LargeListArray.from_arrays(starts, values[used], mask=pyarrow.array(sizes == 0))
        # A column that cannot hold nulls is written much faster.
        optional = {*words, *ragged} - set(self._by_agent)
        fields = [pyarrow.field(name, own.type, name in optional) for name, own in columns.items()]
        table = pyarrow.table(columns, pyarrow.schema(fields, {_ABOUT: json.dumps(self._about)}))
        self._writer = self._writer or pyarrow.parquet.ParquetWriter(
            self._raw, table.schema, use_dictionary=list(words), write_statistics=["game"], write_page_checksum=True
        )
        self._writer.write_table(table)


class _CsvFile(DecisionsFile):
    """An observation gets a column for each value."""

    _begun = False

    def _write(self, flat: dict[str, Array], ragged: dict[str, tuple[Array, Array]]) -> None:
        for name, (values, sizes) in ragged.items():
            for place in range(0 if name.startswith("final_") else values.shape[1]):
                flat[f"{name}_{place}"] = np.where(place < sizes, values[:, place], np.float32("nan"))
        writer = csv.writer(self._raw, lineterminator="\n")
        if not self._begun:
            writer.writerow(flat)
            self._begun = True
        writer.writerows(zip(*(_as_text(values, self._labels.get(name)) for name, values in flat.items()), strict=True))


def _as_text(values: Array, words: Sequence[str] | None) -> Array:
    """NaN, and a word's place of -1, stay empty. Most values repeat, so each is formatted once."""
    distinct, places = np.unique(values, return_inverse=True)
    if words is not None:
        cells = [spreadsheet_text(words[place]) if place >= 0 else "" for place in distinct.tolist()]
    elif values.dtype.kind == "f":
        cells = [f"{value:.15g}".replace("nan", "") for value in distinct.tolist()]  # what a spreadsheet keeps
    else:
        cells = list(map(str, distinct.tolist()))
    text: Array = np.array(cells, object)[places]
    return text


def _as_arrow(values: Array, words: Sequence[str] | None) -> Any:
    import pyarrow

    if words is None:
        return pyarrow.array(values)
    return pyarrow.DictionaryArray.from_arrays(pyarrow.array(values, mask=values < 0), list(words), safe=False)


def _describe(setting: Game, view: str) -> dict[str, Any]:
    """Enough to build a seat's spaces again without the table's deck or questions."""
    layout, actions = setting.layouts[view], setting.action_space(view)
    return {
        "layout": {name: [part.start, part.stop] for name, part in layout.slices.items()},
        "observation": _describe_box(layout.space()),
        "action": _describe_box(actions) if isinstance(actions, spaces.Box) else setting.mask_size(view),
    }


def _describe_box(box: spaces.Box) -> dict[str, Any]:
    low, high = (np.nan_to_num(end).tolist() for end in (box.low, box.high))  # JSON has no infinity
    return {"low": low, "high": high, "dtype": str(box.dtype)}


def _is_parquet(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".parquet"


def _outputs(path: str | os.PathLike[str]) -> dict[str, str]:
    """A CSV file has no room for its version and config, so they go beside it."""
    return {_KIND: os.fspath(path)} | ({} if _is_parquet(path) else {_DESCRIPTION: f"{os.fspath(path)}.json"})
