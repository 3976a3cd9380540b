"""The loop behind `run` and `demo`: frames in; a live panel, a log, JSON lines and a summary out."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO

from rich.console import Console
from rich.live import Live

from edgedrowsy import Monitor
from edgedrowsy.cli.panel import Panel
from edgedrowsy.cli.summary import Summary
from edgedrowsy.io.jsonl import write_state
from edgedrowsy.io.video import Video

_REDRAW_S = 0.1


@contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Ctrl-C and SIGTERM end the loop between two frames, so every output is complete."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if received:  # Asked twice: the loop is stuck.
            raise KeyboardInterrupt
        received.append(number)

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def watch(
    monitor: Monitor, video: Video, jsonl: str | None, note: str = "", speed: float | None = None
) -> int:
    """Returns the exit status. `speed` holds a terminal's playback to that many times real time."""
    console = Console(stderr=jsonl == "-", markup=False, highlight=False, emoji=False)
    panel, summary = Panel(monitor, video), Summary()
    with ExitStack() as stack:
        output: TextIO | None = sys.stdout if jsonl == "-" else None
        if jsonl and not output:
            output = stack.enter_context(open(jsonl, "w", encoding="utf-8"))
        if note:
            console.print(note)
        stop = stack.enter_context(_stop_requests())
        live = None
        if console.is_terminal:
            live = stack.enter_context(Live(console=console, auto_refresh=False, redirect_stdout=False))
        started = drawn = time.monotonic()
        for frame in video:
            state = monitor.update(frame.image, frame.time)
            if output:
                write_state(output, state)
                if video.live:
                    output.flush()
            for line in summary.add(state):
                console.print(line)
            if live:
                panel.add(state)
                if speed:
                    time.sleep(max(started + frame.time / speed - time.monotonic(), 0.0))
                if time.monotonic() - drawn > _REDRAW_S:
                    live.update(panel, refresh=True)
                    drawn = time.monotonic()
            if stop:
                break
        if live:
            live.update(panel)
    console.print(summary.render(video, monitor.latency, interrupted=bool(stop)))
    return 128 + stop[0] if stop else 0
