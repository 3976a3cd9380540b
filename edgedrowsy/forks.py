"""Locks that a forked child can take, whatever its parent's other threads were doing."""

import os
import threading
import weakref

_locks: "weakref.WeakSet[threading.Lock]" = weakref.WeakSet()
_held: list[threading.Lock] = []
_forking = threading.Lock()


def new_lock() -> threading.Lock:
    """A fork waits for it, so the child never inherits work that is half done."""
    with _forking:
        _locks.add(lock := threading.Lock())
    return lock


def _hold() -> None:
    _forking.acquire()
    _held.extend(_locks)
    for lock in _held:
        lock.acquire()


def _release() -> None:
    while _held:
        _held.pop().release()
    _forking.release()


if hasattr(os, "register_at_fork"):  # Windows does not fork.
    os.register_at_fork(before=_hold, after_in_parent=_release, after_in_child=_release)
