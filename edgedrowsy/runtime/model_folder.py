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
NAMES = ("default", "open", "paper")  # Its folders.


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
    folder = SHIPPED / model if model in NAMES else Path(model)
    if not folder.is_dir():
        raise ModelError(
            f"model must be 'default', 'open', 'paper' or a folder; there is no folder {folder}"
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


def stored(folder: Path, name: str, part: str) -> Any:
    """A manifest's `settings` or `training`, even if its graphs are gone."""
    shared = folder == SHIPPED / "paper" and not has(folder, name)
    path = (SHIPPED / "default" if shared else folder) / f"{name}.json"
    return json.loads(path.read_bytes()).get(part, {}) if path.exists() else {}


def amend(
    folder: Path,
    name: str,
    settings: Mapping[str, Any] | None = None,
    training: Mapping[str, Any] | None = None,
) -> None:
    graphs, known = load(folder, name)
    model = Model(graphs, {**known, **(settings or {})})
    save(folder, name, model, {**stored(folder, name, "training"), **(training or {})})


def graphs(folder: Path) -> list[tuple[str, bytes]]:
    """Every graph that a monitor or a voice model with this folder runs, with its name."""
    if has(folder, VOICE):
        return [graph for graph in load(folder, VOICE).graphs.items() if "." not in graph[0]]
    names = [*MODELS, *["paper_eyelids"] * has(folder, "paper_eyelids")]
    return [graph for name in names for graph in load(folder, name).graphs.items()]


def save(folder: Path, name: str, model: Model, training: Mapping[str, Any]) -> None:
    """`training` records how the model was made; running does not need it."""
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


def complete(folder: Path, lender: Path) -> list[str]:
    """Copy in the models that `folder` lacks, with their records. Returns their names."""
    lacking = [name for name in MODELS if not has(folder, name)]
    for name in lacking:
        save(folder, name, load(lender, name), stored(lender, name, "training"))
    return lacking
