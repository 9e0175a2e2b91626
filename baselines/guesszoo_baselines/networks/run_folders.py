"""A folder of runs is an agent, which seats the run that fits the table."""

from pathlib import Path

from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.messages import plain
from guesszoo_baselines.networks.checkpoint import FILE_NAME, describe_fit, load_checkpoint


def runs_in(place: Path) -> list[Path]:
    """The runs directly inside a folder that is no run itself. For anything else there are none."""
    return [] if (place / FILE_NAME).exists() else sorted(file.parent for file in place.glob(f"*/{FILE_NAME}"))


def run_for(place: Path, setting: Game) -> Path:
    """The run in this folder that plays at this table. A single run or checkpoint comes back as it is."""
    if not (runs := runs_in(place)):
        return place
    sizes, misfits = {}, []
    for run in runs:
        checkpoint = load_checkpoint(run)
        view = str(checkpoint.fit.get("view"))
        if checkpoint.game != setting.name or view not in setting.all_views:
            misfits.append(f"{run.name} was trained on {checkpoint.game}")
        elif wrong := [key for key, here in describe_fit(setting, view).items() if checkpoint.fit.get(key) != here]:
            misfits.append(f"{run.name} was trained with {wrong[0]} {checkpoint.fit.get(wrong[0])!r}")
        else:
            sizes[run] = checkpoint.options.get("num_players")
    # A network that fits every size gives way to one that trained at this size.
    best = [run for run, size in sizes.items() if size == setting.num_players] or list(sizes)
    if not best:
        raise InputError(f"no run in {plain(place)} fits this table: {plain('; '.join(misfits[:5]))}")
    if len(best) > 1:
        raise InputError(
            f"{len(best)} runs in {plain(place)} fit a table of {setting.num_players}, such as {plain(best[0].name)} "
            f"and {plain(best[1].name)}. Name one of them, or keep one run for each table size in the folder"
        )
    return best[0]
