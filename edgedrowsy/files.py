"""Writing files so that a crash never leaves half of one."""

import os
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # Vehicles lose power without warning.
        draft.replace(path)
        if os.name == "posix":  # Or the new name may not outlast the power.
            folder = os.open(path.parent, os.O_RDONLY)
            with suppress(OSError):  # Not every file system can.
                os.fsync(folder)
            os.close(folder)
    finally:
        draft.unlink(missing_ok=True)


def state_folder(name: str) -> Path:
    """For what must outlast a restart: systemd's folder for this service, or else the user's."""
    if folders := os.environ.get("STATE_DIRECTORY"):
        return Path(folders.split(":")[0]) / name
    home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(home) / "edgedrowsy" / name


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edgedrowsy" / name
