"""Model folders: for each model, its ONNX files and a manifest with their hashes."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from edgedrowsy.errors import ModelError
from edgedrowsy.files import write_atomically
from edgedrowsy.runtime.netspec import MOST_CANDIDATES

FORMAT_VERSION = 1
MODELS = ("finder", "tracker", "eyelids", "drowsiness")
VOICE = "voice"  # The manifest of a voice model, and the start of its graphs' names.
_VOICE_BATCH = 16
SHIPPED = Path(__file__).parents[1] / "weights"
_TERMS = "for research and evaluation only"


class Model(NamedTuple):
    """A model's ONNX graphs by name, and what its manifest says about running them.

    A name with a suffix is that of another file, such as a voice model's arrays.
    """

    graphs: Mapping[str, bytes]
    settings: Mapping[str, Any]


def batch_size(graph: str, cameras: int) -> int:
    """The largest batch that a graph is given."""
    if graph.startswith(VOICE):
        return _VOICE_BATCH
    if graph == "finder":
        return 1
    if graph == "tracker":
        return max(cameras, MOST_CANDIDATES)
    return 2 * cameras if graph.endswith("eyelids") else cameras


def locate(model: str | os.PathLike[str]) -> Path:
    if not isinstance(model, str | os.PathLike):
        raise TypeError(f"model must be a name or a folder, not {type(model).__name__}")
    folder = SHIPPED / model if model in ("default", "paper") else Path(model)
    if not folder.is_dir():
        raise ModelError(
            f"model must be 'default', 'paper' or a folder; there is no folder {folder}"
        )
    return folder


def has(folder: Path, name: str) -> bool:
    return (folder / f"{name}.json").exists()


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _file(folder: Path, graph: str) -> Path:
    return folder / (graph if "." in graph else f"{graph}.onnx")


def load(folder: Path, name: str) -> Model:
    if folder == SHIPPED / "paper" and not has(folder, name):
        folder = SHIPPED / "default"  # The wheel holds the nets that they share only once.
    path = folder / f"{name}.json"
    try:
        manifest = json.loads(path.read_bytes())
        if (version := manifest["format_version"]) != FORMAT_VERSION:
            raise ModelError(f"{path} has format version {version}; upgrade edgedrowsy to read it")
        graphs = {}
        for graph, expected in manifest["sha256"].items():
            path = _file(folder, graph)
            graphs[graph] = path.read_bytes()
            if digest(graphs[graph]) != expected:
                raise ModelError(f"{path} is damaged: it does not match the hash in {name}.json")
        return Model(graphs, manifest["settings"])
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from None
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError):
        raise ModelError(f"{path} is damaged: it is not a model manifest") from None


def stored_settings(folder: Path, name: str) -> Mapping[str, Any]:
    """A manifest's, even if its graphs are gone."""
    path = folder / f"{name}.json"
    return json.loads(path.read_bytes())["settings"] if path.exists() else {}


def add_settings(folder: Path, name: str, settings: Mapping[str, Any]) -> None:
    graphs, stored = load(folder, name)
    training = json.loads((folder / f"{name}.json").read_bytes())["training"]
    save(folder, name, Model(graphs, {**stored, **settings}), training)


def graphs(folder: Path) -> list[tuple[str, bytes]]:
    """Every graph that a monitor or a voice model with this folder runs, with its name."""
    if has(folder, VOICE):
        return [graph for graph in load(folder, VOICE).graphs.items() if "." not in graph[0]]
    names = [*MODELS, *["paper_eyelids"] * has(folder, "paper_eyelids")]
    return [graph for name in names for graph in load(folder, name).graphs.items()]


def save(folder: Path, name: str, model: Model, training: Mapping[str, Any]) -> None:
    """`training` records how the model was made; nothing reads it back."""
    folder.mkdir(parents=True, exist_ok=True)
    for graph, content in model.graphs.items():
        write_atomically(_file(folder, graph), content)
    manifest = {
        "format_version": FORMAT_VERSION,
        "sha256": {graph: digest(data) for graph, data in model.graphs.items()},
        "settings": model.settings,
        "training": training,
    }
    write_atomically(folder / f"{name}.json", json.dumps(manifest, indent=2).encode() + b"\n")


def complete(folder: Path) -> list[str]:
    """Copy in the shipped models that `folder` lacks. Returns all that are still shipped ones."""
    borrowed = []
    for name in MODELS:
        shipped = load(SHIPPED / "default", name)
        if not has(folder, name):
            save(folder, name, shipped, {"copied_from": "the shipped weights", "terms": _TERMS})
        if load(folder, name) == shipped:
            borrowed.append(name)
    return borrowed
