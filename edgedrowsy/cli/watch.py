"""The loop behind `run` and `demo`: frames in; a panel, a log, the outputs and a summary out."""

import argparse
import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from rich.live import Live

from edgedrowsy import Monitor, State
from edgedrowsy.cli.kept_calibration import KeptCalibration
from edgedrowsy.cli.outputs import Source, is_watched_live
from edgedrowsy.cli.panel import Panel
from edgedrowsy.cli.session import Session
from edgedrowsy.cli.stopping import handling
from edgedrowsy.cli.summary import Summary, open_console
from edgedrowsy.io.background import Background
from edgedrowsy.io.setup import Setup
from edgedrowsy.io.video import Video
from edgedrowsy.vehicle.systemd import Notices

_REDRAW_S = 0.1


@contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Ctrl-C and SIGTERM end the loop between two frames, so every output is complete."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if received:  # Asked twice: the loop is stuck.
            raise KeyboardInterrupt
        received.append(number)

    with handling(note, signal.SIGINT, signal.SIGTERM):
        yield received


def watch(
    monitor: Monitor,
    setup: Setup,
    video: Video,
    arguments: argparse.Namespace,
    note: str = "",
    speed: float | None = None,
    kept: KeptCalibration | None = None,
) -> int:
    """Returns the exit status, which is 1 if an output could not be written.

    A file plays in real time for a window, a loudspeaker or a vehicle. Otherwise it runs flat out,
    or in a terminal at `speed` times real time.
    """
    console = open_console(arguments.jsonl)
    panel, summary = Panel(monitor, video), Summary(setup)
    if heard := is_watched_live(arguments):
        speed = speed or 1.0
    elif not console.is_terminal:
        speed = None
    with ExitStack() as stack:
        stop = stack.enter_context(_stop_requests())
        live, drawn = None, time.monotonic()
        if console.is_terminal:
            live = Live(panel, console=console, auto_refresh=False, redirect_stdout=False)
            stack.enter_context(live)

        def display(state: State) -> None:
            nonlocal drawn, note
            if note:
                console.print(note)
                note = ""
            for line in summary.add(state):
                console.print(line)
            if live:
                panel.add(state)
                if time.monotonic() - drawn > _REDRAW_S:
                    live.refresh()
                    drawn = time.monotonic()

        session = Session(monitor, setup, Source(video.name, video.live), arguments, kept, stack)
        session.connect()
        outputs = session.outputs
        if address := os.environ.get("NOTIFY_SOCKET"):
            notices = stack.enter_context(closing(Notices(address)))
            outputs.sinks.append(lambda _, state: notices.add(state))
        shown = outputs.add_writer(Background("the messages", display, video.live, retries=True))
        started = time.monotonic()
        for frame in video:
            if speed and not video.live:
                time.sleep(min(max(started + frame.time / speed - time.monotonic(), 0.0), 1.0))
            session.report(frame, state := session.judge(frame))
            shown.put(state)
            for error in () if heard else outputs.errors():
                if isinstance(error, BrokenPipeError):  # Its only reader has left.
                    raise error
            if stop:
                break
    console.print(summary.render(video.title, video.warning, monitor.latency, bool(stop)))
    return 128 + stop[0] if stop else int(bool(outputs.errors()))
