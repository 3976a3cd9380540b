"""systemd's readiness and watchdog notices. Only real frames feed them."""

import os
import socket
import time
from contextlib import suppress

from edgedrowsy.records import Camera
from edgedrowsy.state import State


class Notices:
    def __init__(self, address: str) -> None:
        """`address` is NOTIFY_SOCKET's value, where a leading @ is the abstract namespace."""
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._every_s = min(int(os.environ.get("WATCHDOG_USEC") or 4e6) / 4e6, 1.0)
        self._due, self._ready = 0.0, False

    def add(self, state: State) -> None:
        real = state.measurement is not None and state.measurement.camera is Camera.LIVE
        if real and (now := time.monotonic()) >= self._due:
            with suppress(OSError):
                self._socket.sendto(b"READY=1\n" * (not self._ready) + b"WATCHDOG=1", self._address)
                self._due, self._ready = now + self._every_s, True

    def close(self) -> None:
        with self._socket, suppress(OSError):
            self._socket.sendto(b"STOPPING=1", self._address)
