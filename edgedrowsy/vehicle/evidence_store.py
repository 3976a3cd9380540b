"""A folder of incidents under a size cap. It deletes only what it wrote, the least grave first."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from edgedrowsy.files import write_atomically
from edgedrowsy.state import GRAVEST_FIRST
from edgedrowsy.vehicle.inputs import Complaints

FORMAT_VERSION = 1
ABOUT, CLIP, LOG = "incident.json", "clip.mp4", "log.jsonl"
_MOST_UNWRITTEN_BYTES = 64 << 20


def _mildness(about: dict[str, Any]) -> int:
    return min(GRAVEST_FIRST.index(raised["alert"]) for raised in about["alerts"])


class EvidenceStore:
    def __init__(self, folder: Path, most_bytes: float) -> None:
        self._folder, self._most_bytes, self._complain = folder, most_bytes, Complaints()
        self._kept: dict[str, tuple[int, int]] | None = None  # Each incident's mildness and bytes.
        self._unwritten: dict[str, tuple[int, dict[str, bytes]]] = {}

    def put(self, name: str, about: dict[str, Any], files: dict[str, bytes]) -> None:
        """It replaces an earlier state of the same incident. `flush` writes it."""
        text = json.dumps({"format_version": FORMAT_VERSION, **about}, indent=2).encode() + b"\n"
        self._unwritten[name] = _mildness(about), {ABOUT: text, **files}
        sizes = {n: (m, sum(map(len, each.values()))) for n, (m, each) in self._unwritten.items()}
        for dropped in _surplus(sizes, _MOST_UNWRITTEN_BYTES):
            del self._unwritten[dropped]

    def flush(self) -> None:
        """What cannot be written, as on a full disk, waits in memory for a later call."""
        try:
            for name, (mildness, files) in sorted(self._unwritten.items(), key=lambda i: i[1][0]):
                self._write(name, mildness, files)
                del self._unwritten[name]
            self._complain(None)
        except OSError as error:
            self._complain(
                f"cannot keep evidence in {self._folder}: {error.strerror}; still trying"
            )

    @property
    def unwritten(self) -> int:
        return len(self._unwritten)

    def _write(self, name: str, mildness: int, files: dict[str, bytes]) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        kept = self._kept = self._survey() if self._kept is None else self._kept
        kept[name] = mildness, sum(map(len, files.values()))
        if _surplus(kept, self._most_bytes):  # An uploader may have taken some away.
            kept = self._kept = self._survey() | {name: kept[name]}
        for dropped in _surplus(kept, self._most_bytes):
            self._delete(self._folder / dropped)
            del kept[dropped]
        if name in kept:
            (self._folder / name).mkdir(0o700, exist_ok=True)
            for file, content in files.items():
                write_atomically(self._folder / name / file, content)

    def _survey(self) -> dict[str, tuple[int, int]]:
        found = {}
        for path in self._folder.glob(f"*/{ABOUT}"):
            with suppress(OSError, ValueError, KeyError, TypeError):  # It is not ours to delete.
                if (about := json.loads(path.read_bytes()))["format_version"] == FORMAT_VERSION:
                    size = sum(file.stat().st_size for file in _own_files(path.parent))
                    found[path.parent.name] = _mildness(about), size
        return found

    def _delete(self, folder: Path) -> None:
        for file in _own_files(folder):
            file.unlink()
        with suppress(OSError):  # Someone has put a file of their own there.
            folder.rmdir()


def _own_files(folder: Path) -> list[Path]:
    """With any drafts that a power cut left. The one that marks the folder as ours comes last."""
    return [
        f for name in (CLIP, LOG, ABOUT) for p in (f".{name}.*.part", name) for f in folder.glob(p)
    ]


def _surplus(sizes: dict[str, tuple[int, int]], most_bytes: float) -> list[str]:
    """The mildest and then the oldest, until the rest fit. Names begin with their time."""
    total, dropped = sum(size for _, size in sizes.values()), []
    for name in sorted(sizes, key=lambda name: (-sizes[name][0], name)):
        if total <= most_bytes:
            break
        total -= sizes[name][1]
        dropped.append(name)
    return dropped
