"""Keeps each recording's finished features, so that an interrupted run loses nothing."""

import hashlib
import io
import os
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from edgedrowsy.files import write_atomically
from edgedrowsy.voice import audio

Arrays = Mapping[str, Any]
Folder = str | os.PathLike[str] | None

FEATURES_VERSION = 1  # Saved models record it too: they hold only for the features they saw.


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


def cached(folder: Folder, path: Path, recipe: str, compute: Callable[[], Arrays]) -> Arrays:
    """`recipe` names everything but the audio that the result depends on."""
    if folder is None:
        return compute()
    kind = hashlib.sha256(f"{FEATURES_VERSION} {recipe}".encode()).hexdigest()[:12]
    entry = Path(folder) / f"{fingerprint(path)}-{kind}.npz"
    try:
        return unpack(entry.read_bytes())
    except (FileNotFoundError, ValueError, EOFError, zipfile.BadZipFile):
        arrays = compute()
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # Voices are personal.
    write_atomically(entry, pack(arrays))
    return arrays
