"""Finding the records in a folder, such as the one in which `guesszoo serve` saves people's games."""

import os
import re
from pathlib import Path

from guesszoo.recording import GameRecord
from guesszoo.replay import load_record

_SERVED = re.compile(r"\d{8}-\d{6}-[0-9a-f]+\.json")


def record_files(path: str | os.PathLike[str]) -> list[Path]:
    """The record at this path, or those in this folder and below it. Empty for anything else."""
    path = Path(path).expanduser()
    return [file for file in (sorted(path.rglob("*.json")) if path.is_dir() else [path]) if _is_record(file)]


def load_records(path: str | os.PathLike[str]) -> list[GameRecord]:
    """A game that is there twice counts once."""
    records = map(load_record, record_files(path))
    return list({(record.game, record.seed, tuple(record.actions)): record for record in records}.values())


def _is_record(file: Path) -> bool:
    """A served game counts by its name too, so that a damaged one is reported and not passed over."""
    if file.suffix.lower() != ".json" or not file.is_file():
        return False
    return bool(_SERVED.fullmatch(file.name)) or b'"guesszoo-replay"' in file.read_bytes()
