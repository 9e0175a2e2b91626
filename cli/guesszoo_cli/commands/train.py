"""`guesszoo train`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from guesszoo_cli.output import show_rate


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
    import guesszoo_training
    from guesszoo.messages import plain
    from guesszoo_training.progress import training_bars
    from guesszoo_training.run import ABOUT, CONFIG

    loaded = guesszoo_training.load_config(config, settings or (), seed)
    source = Path(config)
    own = resume and source.name == CONFIG and source.with_name(ABOUT).is_file()
    folder = out or (source.parent if own else Path("runs", f"{source.stem}-seed{loaded.seed}"))
    try:
        with training_bars({source.stem: loaded.steps}) as (progress,):
            trained = guesszoo_training.train(loaded, folder, resume=resume, progress=progress)
    except KeyboardInterrupt:
        if (folder / CONFIG).exists():
            print(f"Stopped. Add --resume to go on from the last checkpoint in {plain(folder)}", file=sys.stderr)
        raise Exit(130) from None
    print(f"Trained {trained.steps:,} steps in {trained.seconds:.0f} s. The agent is {plain(trained.folder)}")
    for rival, result in trained.evaluation.items():
        rate = show_rate(result["win_rate"], result["ci95"])
        print(f"  against {plain(rival)}: wins {rate} of {result['games']:,} games; {result['truncated']:,} truncated")
