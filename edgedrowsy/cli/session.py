"""A monitor with all that its options join to it, for `run`, `demo` and the C library."""

import argparse
import math
from contextlib import ExitStack

from edgedrowsy import Monitor, State, VideoFrame
from edgedrowsy.cli.kept_calibration import KeptCalibration
from edgedrowsy.cli.outputs import Outputs, Source
from edgedrowsy.cli.shift import Shift
from edgedrowsy.cli.vehicle_links import Links
from edgedrowsy.io.setup import Setup


class Session:
    def __init__(
        self,
        monitor: Monitor,
        setup: Setup,
        source: Source,
        arguments: argparse.Namespace,
        kept: KeptCalibration | None,
        stack: ExitStack,
    ) -> None:
        """`stack` closes all that it opens. It is not joined to the vehicle until `connect`."""
        self._monitor, self._arguments, self._stack = monitor, arguments, stack
        self.outputs = Outputs(arguments, monitor, setup, source, stack)
        self.shift = Shift(monitor, kept, arguments.drivers)
        self.outputs.add_writer(self.shift.writer)
        if driver := arguments.driver or self.shift.resumed():
            self.shift.sign_in(driver)
        self._links: Links | None = None
        self._told: str | None = None  # By the vehicle, of who drives.
        self._judged = False
        stack.callback(lambda: self.shift.keep() if self._judged else None)

    def connect(self) -> None:
        with ExitStack() as opened:
            self._links = Links(self._arguments, opened)
            self._stack.push(opened.pop_all())

    def judge(self, frame: VideoFrame, speed_kmh: float = math.nan) -> State:
        """A speed that the caller knows comes before the vehicle's."""
        known: float | None = None if speed_kmh != speed_kmh else speed_kmh
        if links := self._links:
            if known is None and links.speed_source:
                known = links.speed_source.speed_kmh
            if links.driver_source and (told := links.driver_source.driver) != self._told:
                self._told = told
                self.shift.sign_in(told or None)
        state, self._judged = self._monitor.update(frame.image, frame.time, speed_kmh=known), True
        if self.outputs.evidence:
            self.outputs.evidence.add(frame.image, state, self.outputs.source.borrowed)
        return state

    def reset(self) -> None:
        self.shift.keep()
        self._monitor.reset()
        self._told = None

    def announce(self, state: State) -> None:
        if self._links:
            clip = self.outputs.evidence.name if self.outputs.evidence else None
            for output in self._links.outputs:
                output.publish(state, clip)

    def report(self, frame: VideoFrame, state: State) -> None:
        self.announce(state)
        for sink in self.outputs.sinks:
            sink(frame, state)
        self.shift.add(state)
