"""What a network's file, or the run folder around it, tells of its training."""

from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.config import read_config
from guesszoo.messages import plain
from guesszoo_baselines.facts import AgentFacts
from guesszoo_baselines.networks.checkpoint import FILE_NAME, Checkpoint

GRAPH_NAME = "policy.onnx"  # in a run folder


def run_folder_of(path: Path) -> Path | None:
    """The run folder that this is, or whose network this is."""
    folder = path.parent if path.name in (FILE_NAME, GRAPH_NAME) else path
    return folder if all((folder / name).is_file() for name in (FILE_NAME, "run.json", "config.toml")) else None


def training_facts(checkpoint: Checkpoint, path: Path | None) -> AgentFacts:
    """`path` is the file or folder that the checkpoint came from, if any."""
    notes, name = checkpoint.notes, "checkpoint" if path is None else str(path)
    try:
        if "planned_steps" not in notes and path is not None and (folder := run_folder_of(path)):
            notes = notes | _notes_of_an_old_run(folder)
        steps, planned = (None if notes.get(key) is None else int(notes[key]) for key in ("steps", "planned_steps"))
        return AgentFacts(name, None, steps, planned, tuple(map(str, notes.get("scenarios", ()))))
    except (ArithmeticError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{plain(name)} is damaged: its training cannot be told ({plain(error)})") from None


def _notes_of_an_old_run(folder: Path) -> dict[str, Any]:
    """Up to release 0.2.0 a checkpoint noted only the steps done. A run had an evaluation once it was finished."""
    config = read_config(folder / "config.toml")
    entries = [{"name": each} if isinstance(each, str) else each for each in config.get("scenarios", ())]
    # With rivals or opponents of its own, an entry's name is only a label.
    scenarios = [each.get("name") for each in entries if not (each.get("rivals") or each.get("opponents"))]
    finished = (folder / "evaluation.json").exists()
    return {"scenarios": list(dict.fromkeys(scenarios)), "planned_steps": None if finished else config.get("steps")}
