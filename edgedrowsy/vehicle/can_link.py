"""A CAN bus that outlasts its errors."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

import can

from edgedrowsy.vehicle.inputs import Complaints

Filter = tuple[int, int, bool]  # An id, the mask of the bits that must match, and 29 bits or not.
_SEND_TIMEOUT_S, _RETRY_S = 0.05, 0.2
_ERRORS_BEFORE_REOPENING = 5


def matches(frame: can.Message, wanted: Filter) -> bool:
    number, mask, extended = wanted
    return frame.arbitration_id & mask == number and frame.is_extended_id == extended


class Link:
    def __init__(self, bus: str | can.BusABC) -> None:
        """`bus` is "interface:channel", or a python-can bus that stays its owner's to shut down."""
        self._name = bus if isinstance(bus, str) else None
        self._filters: Sequence[Filter] = ()
        self._bus = self._open(bus) if isinstance(bus, str) else bus
        self._closed, self._thread = threading.Event(), threading.Thread()
        self._cannot_send, self._cannot_hear = Complaints(), Complaints()

    def _open(self, name: str) -> can.BusABC:
        interface, _, channel = name.partition(":")
        if not (interface and channel):
            raise ValueError(
                f"the CAN bus must be interface:channel, such as socketcan:can0, not {name!r}"
            )
        try:
            if interface == "socketcan":  # It passes FD frames only to a socket that asks.
                return can.Bus(channel, interface, fd=True)
            return can.Bus(channel, interface)
        except (can.CanError, OSError) as error:
            raise OSError(f"cannot open the CAN bus {name}: {error}") from None

    def send(self, frames: Sequence[can.Message]) -> None:
        try:
            for frame in frames:
                self._bus.send(frame, _SEND_TIMEOUT_S)
            self._cannot_send(None)
        except (can.CanError, OSError, ValueError) as error:
            self._cannot_send(f"cannot send on the CAN bus: {error}; still trying")

    def listen(
        self,
        filters: Sequence[Filter],
        hear: Callable[[can.Message], object],
        tick: Callable[[], object],
    ) -> None:
        """On a thread, `hear` gets each data frame, and `tick` comes several times a second."""
        self._filters = filters
        self._filter()
        self._thread = threading.Thread(target=self._run, args=(hear, tick), daemon=True)
        self._thread.start()

    def _filter(self) -> None:
        """A truck's bus carries thousands of frames a second, which the kernel drops cheaply."""
        if self._name:
            wanted = self._filters or [(0, 0x1FFFFFFF, True)]
            self._bus.set_filters(
                [{"can_id": i, "can_mask": m, "extended": e} for i, m, e in wanted]
            )

    def _run(self, hear: Callable[[can.Message], object], tick: Callable[[], object]) -> None:
        errors = 0
        while not self._closed.is_set():
            tick()
            try:
                frame = self._bus.recv(0.1)
            except Exception as error:  # Each adapter's driver has errors of its own.
                self._cannot_hear(f"cannot receive on the CAN bus: {error}; still trying")
                errors += 1
                if not self._closed.wait(_RETRY_S) and errors % _ERRORS_BEFORE_REOPENING == 0:
                    self._reopen()
                continue
            errors = 0
            if frame is not None and not (frame.is_error_frame or frame.is_remote_frame):
                self._cannot_hear(None)
                hear(frame)

    def _reopen(self) -> None:
        """An adapter that was unplugged comes back as another device."""
        if self._name:
            with suppress(Exception):
                self._bus.shutdown()
            with suppress(Exception):
                self._bus = self._open(self._name)
                self._filter()

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join()
        if self._name:
            self._bus.shutdown()
