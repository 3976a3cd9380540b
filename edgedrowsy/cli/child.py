"""The process behind the C library: it answers each request with a state, until the host closes."""

import os
import sys
import threading
from contextlib import ExitStack, suppress
from functools import lru_cache, partial
from mmap import ACCESS_READ, mmap

from edgedrowsy import Monitor, State, VideoFrame
from edgedrowsy.cli import parse, run
from edgedrowsy.cli.errors import describe
from edgedrowsy.cli.outputs import Source
from edgedrowsy.cli.session import Session
from edgedrowsy.sdk import wire
from edgedrowsy.sdk.journal import Journal
from edgedrowsy.vehicle.inputs import Complaints

_SOURCE = Source("the C library", live=True, borrowed=True)


class Child:
    def __init__(self, config: str | None, stack: ExitStack) -> None:
        arguments = parse(["run", "-", *([f"--config={config}"] if config else [])], exits=False)
        if arguments.show or arguments.record or arguments.jsonl == "-":
            raise ValueError("the C library has no window, recording or standard output")
        self._journal = Journal(wire.JOURNAL)
        past = self._journal.read()
        setup, kept = run.prepare(arguments)
        setup = setup._replace(calibration=past.calibration or setup.calibration)
        monitor = self._monitor = stack.enter_context(Monitor(**setup._asdict()))
        session = self._session = Session(monitor, setup, _SOURCE, arguments, kept, stack)
        for measurement in past.measurements:
            monitor.replay(measurement)
        if past.measurements:
            monitor.set_driver(past.measurements[-1].driver)
        if self._journal.is_first:
            session.connect()
        else:  # The alerts must not wait for the vehicle's libraries to load.
            closing = threading.Event()
            (connecting := threading.Thread(target=self._connect, args=[closing])).start()
            stack.callback(connecting.join)
            stack.callback(closing.set)
        self._view = lru_cache(64)(partial(wire.view, mmap(wire.FRAMES, 0, access=ACCESS_READ)))
        self.greeting = wire.greeting(setup.settings.unavailable_s)

    def _connect(self, closing: threading.Event) -> None:
        complain = Complaints()
        while not closing.is_set():
            try:
                return self._session.connect()
            except (OSError, ValueError) as error:
                complain(f"{error}; still trying")
                closing.wait(1.0)

    def serve(self) -> None:
        session, monitor = self._session, self._monitor
        while request := os.read(wire.CHANNEL, wire.REQUEST.size):
            time, speed_kmh, place, kind, first, driver = wire.REQUEST.unpack(request)
            try:
                frame = VideoFrame(self._view(place) if kind == wire.FRAME else None, time)
                if first:
                    self._prepare(first, wire.driver_id(driver))
                state = monitor.poll(time) if kind == wire.POLL else session.judge(frame, speed_kmh)
            except (ValueError, TypeError) as error:
                os.write(wire.CHANNEL, wire.refusal(error))
                continue
            self._answer(frame, state, polled=kind == wire.POLL)

    def _answer(self, frame: VideoFrame, state: State, polled: bool) -> None:
        """The next child must know any alert or driver that the host has heard of."""
        urgent = not polled and self._journal.is_news(state)
        if urgent:
            self._journal.add(state, self._monitor)
        os.write(wire.CHANNEL, wire.answer(state))
        if polled:
            return self._session.announce(state)
        if not urgent:
            self._journal.add(state, self._monitor)
        self._session.report(frame, state)

    def _prepare(self, first: int, driver: str | None) -> None:
        if first & wire.RESET:
            self._session.reset()
            self._journal.clear()
        if first & wire.SET_DRIVER:
            self._session.shift.sign_in(driver)


def main() -> None:
    os.closerange(wire.LIFELINE + 1, 1 << 20)  # Whatever else the host had open.
    with suppress(OSError):
        os.dup2(2, 1)  # Standard output is the host's.
    with suppress(ConnectionError), ExitStack() as stack:
        try:
            child = Child(sys.argv[1] if len(sys.argv) > 1 else None, stack)
        except Exception as error:
            if (problem := describe(error)) is None:
                raise
            os.write(wire.CHANNEL, wire.refusal(problem))
            return
        os.write(wire.CHANNEL, child.greeting)
        child.serve()
