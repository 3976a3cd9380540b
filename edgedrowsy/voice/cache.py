"""Keeps each recording's finished features, so that none is measured twice."""

import hashlib
import io
import os
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from edgedrowsy.files import write_atomically
from edgedrowsy.voice import audio

Arrays = Mapping[str, Any]
Folder = str | os.PathLike[str] | None

_MOST_BYTES = 1 << 30  # Twenty hours of speech.


@dataclass(eq=False)
class Memory:
    """A cache that writes nothing. Once full it takes no more, since folds read in a cycle."""

    entries: dict[str, Arrays] = field(default_factory=dict, repr=False)
    size: int = 0

    def fetch(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        if (arrays := self.entries.get(key)) is None:
            arrays = compute()
            if self.size < _MOST_BYTES:
                self.entries[key] = arrays
                self.size += sum(np.asarray(array).nbytes for array in arrays.values())
        return arrays

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memory, ()  # A pickled system takes nobody's voice along.


Store = Folder | Memory


def pack(arrays: Arrays) -> bytes:
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def unpack(content: bytes) -> Arrays:
    return dict(np.load(io.BytesIO(content), allow_pickle=False))


def fingerprint(path: Path) -> str:
    """From the content, so it survives a move and notices an edit."""
    digest = hashlib.sha256()
    with audio.open_file(path) as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()[:24]


def cached(store: Store, path: Path, recipe: str, compute: Callable[[], Arrays]) -> Arrays:
    """`recipe` names everything but the audio that the result depends on."""
    if store is None:
        return compute()
    kind = hashlib.sha256(f"{audio.VERSION} {recipe}".encode()).hexdigest()[:12]
    key = f"{fingerprint(path)}-{kind}"
    if isinstance(store, Memory):
        return store.fetch(key, compute)
    entry = Path(store) / f"{key}.npz"
    try:
        return unpack(entry.read_bytes())
    except (FileNotFoundError, ValueError, EOFError, zipfile.BadZipFile):
        arrays = compute()
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # Voices are personal.
    write_atomically(entry, pack(arrays))
    return arrays
