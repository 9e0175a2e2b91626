"""Progress bars for runs in training."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from rich import progress
from rich.console import Console

from guesszoo.messages import plain
from guesszoo_training.run import Progress


@contextmanager
def training_bars(totals: Mapping[str, int]) -> Iterator[list[Progress]]:
    """For each label and its steps, a bar on standard error that appears with its first news.

    Where that is no terminal, each tenth of the way gets a line instead.
    """
    console = Console(stderr=True)
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.TextColumn("{task.fields[news]}"),
        progress.TimeRemainingColumn(compact=True, elapsed_when_finished=True),
        console=console,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    tasks = {label: bars.add_task(plain(label), total=total, visible=False, news="") for label, total in totals.items()}
    tenths = dict.fromkeys(totals, 0)
    wins = dict.fromkeys(totals, "")

    def show(label: str, steps: int, figures: Mapping[str, float]) -> None:
        done = min(steps, totals[label])
        if "rollout/win_rate" in figures:
            wins[label] = f", wins {figures['rollout/win_rate']:.0%}"
        news = f"{done:,}/{totals[label]:,} steps{wins[label]}"
        if console.is_terminal:
            bars.update(tasks[label], completed=done, visible=True, news=news)
            bars.start()
        elif (tenth := 10 * done // max(totals[label], 1)) > tenths[label]:
            tenths[label] = tenth
            console.out(f"{plain(label)} {'#' * tenth:.<10} {news}", highlight=False)

    try:
        yield [partial(show, label) for label in totals]
    finally:
        if console.is_terminal:
            bars.stop()
