"""A progress bar in a terminal, and a line now and then in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


@contextmanager
def progress(name: str) -> Iterator[Callable[..., None]]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(name, total=None)

        def report(done: int, total: int, loss: float | None = None, stage: str = name) -> None:
            label = stage if loss is None else f"{stage}, loss {loss:.3f}"
            bar.update(task, completed=done, total=total, description=label)
            if not console.is_terminal and done % max(total // 10, 1) == 0:
                console.print(f"{label}: {done} of {total}")

        yield report
