"""`guesszoo train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from guesszoo_cli.output import resumable


def train(
    config: Annotated[str, Argument(help="A TOML file, or a preset such as records_ppo or wild_guess_ppo.")],
    out: Annotated[Path | None, Option(help="The run folder. [default: runs/<config>-seed<seed>]")] = None,
    seed: Annotated[int | None, Option(help="In place of the config's.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a key, such as steps=100000.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the run's last checkpoint.")] = False,
) -> None:
    """Train a policy from a config, and evaluate it."""
    from guesszoo.messages import plain
    from guesszoo_evaluation.marks import show_result
    from guesszoo_training import load_config, trainer
    from guesszoo_training.progress import training_bars
    from guesszoo_training.request import Request
    from guesszoo_training.run import ABOUT, CONFIG

    source, said = Path(config), Request.read(config, resume).changed(settings or (), seed).said
    own = resume and source.name == CONFIG and source.with_name(ABOUT).is_file()
    folder = out or (source.parent if own else Path("runs", f"{source.stem}-seed{said.get('seed', 0)}"))
    loaded = load_config(config, settings or (), seed, stored=trainer.stored_config(folder) if resume else None)
    with resumable(folder / CONFIG), training_bars({source.stem: loaded.steps}) as (progress,):
        trained = trainer.train(loaded, folder, resume=resume, progress=progress)
    print(f"Trained {trained.steps:,} steps in {trained.seconds:.0f} s. The agent is {plain(trained.folder)}")
    for rival, result in trained.evaluation.items():
        print(f"  against {plain(rival)}: {show_result(result)}")
