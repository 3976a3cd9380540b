"""A folder of engines, and the manifest that says what each was built from and for."""

import hashlib
import json
import os
import shlex
from pathlib import Path
from typing import NamedTuple

from edgedrowsy.errors import BackendError
from edgedrowsy.files import cache_folder, write_atomically

FORMAT_VERSION = 1
# TensorRT-RTX finishes compiling on the GPU that loads the engine, but not on Turing, on Jetson or
# on data-centre GPUs. Release 0.1.0 recorded the same engines as for "any RTX".
LATER_RTX = "GeForce RTX 30 or later"
_NOT_RTX = (80, 87, 90, 100, 101, 103, 110)


def _fits(built_for: str, here: str) -> bool:
    if built_for not in (LATER_RTX, "any RTX"):
        return built_for == here
    capability = int(here.removeprefix("sm_"))
    return capability >= 86 and capability not in _NOT_RTX


class Record(NamedTuple):
    onnx_sha256: str
    engine_sha256: str
    tensorrt: str
    platform: str
    gpu_architecture: str
    precision: str
    max_batch: int


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def engine_file(name: str, graph: bytes) -> str:
    """With the graph's hash in the name, several models can share a folder."""
    return f"{name}-{sha256(graph)[:8]}.engine"


class EngineStore:
    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self.folder = cache_folder("engines") if folder is None else Path(folder)
        self._manifest = self.folder / "manifest.json"

    def records(self) -> dict[str, Record]:
        try:
            manifest = json.loads(self._manifest.read_bytes())
            if manifest["format_version"] != FORMAT_VERSION:
                raise BackendError(f"{self._manifest} was written by a later edgedrowsy")
            return {file: Record(**record) for file, record in manifest["engines"].items()}
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise BackendError(f"{self._manifest} is damaged or not ours; move it away") from None

    def save(self, file: str, engine: bytes, record: Record) -> None:
        records = {name: r._asdict() for name, r in {**self.records(), file: record}.items()}
        manifest = {"format_version": FORMAT_VERSION, "engines": records}
        write_atomically(self.folder / file, engine)
        write_atomically(self._manifest, json.dumps(manifest, indent=2).encode() + b"\n")

    def load(
        self, name: str, graph: bytes, batch: int, system: tuple[str, str, str]
    ) -> tuple[bytes, Record]:
        """`system` is this machine's TensorRT version, platform and GPU architecture."""
        records, path = self.records(), self.folder / engine_file(name, graph)
        record = records.get(path.name)
        if record is None or record.onnx_sha256 != sha256(graph) or not path.is_file():
            stale = any(file.startswith(f"{name}-") and file != path.name for file in records)
            why = "is stale: it was built from other weights" if stale else "is missing"
            raise BackendError(f"the {name} engine in {self.folder} {why}")
        for built_for, here in zip(
            (record.tensorrt, record.platform, record.gpu_architecture), system, strict=True
        ):
            if not _fits(built_for, here):
                raise BackendError(f"{path} was built for {built_for}, but this is {here}")
        if record.max_batch < batch:
            raise BackendError(f"{path} takes batches of {record.max_batch}, not {batch}")
        if sha256(engine := path.read_bytes()) != record.engine_sha256:
            raise BackendError(f"{path} is cut or damaged")
        return engine, record

    def rebuild_command(self, model: str, cameras: int) -> str:
        words = ["edgedrowsy-build-engine", "--output", str(self.folder), "--model", model]
        return shlex.join(words + ["--cameras", str(cameras)] * (cameras > 1))
