"""The one progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(label: str, total: int, show: bool = True, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields `advance(count)`. Draws on standard error; where that is no terminal, it leaves one line at the end."""
    if not show:
        yield lambda count: None
        return
    from rich import progress
    from rich.console import Console

    from guesszoo.messages import plain

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,}/{task.total:,}"),
        progress.TimeRemainingColumn(compact=True, elapsed_when_finished=True),
        console=Console(stderr=True),
        refresh_per_second=4,
        redirect_stdout=False,  # it may be carrying JSON
    ) as bars:
        task = bars.add_task(plain(label), total=total, completed=done)
        yield lambda count: bars.advance(task, count)
