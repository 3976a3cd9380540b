"""Makes the sets that are rendered or model-labelled, each with the sources that it came from."""

from pathlib import Path

from edgedrowsy.lab.data import backgrounds, face_sets, open_sets, photos, sources
from edgedrowsy.lab.labelling import open_faces, portraits, videos
from edgedrowsy.runtime import provenance
from edgedrowsy.runtime.provenance import Source


def _labeller(model: Path, *nets: str) -> list[Source]:
    """A label carries the terms of the nets that made it."""
    return [source for net in nets for source in provenance.read(model, net).sources]


def origins(name: str, data: Path, model: Path | None) -> list[Source]:
    """Of the set DATA/NAME. `model` labels it; without one, the face mesh does so alone."""
    if name == "scenes":
        things = (f"backgrounds/{path.name}" for path in sorted(data.glob("backgrounds/*/")))
        return open_sets.of(data, "panoramas", *things)
    if name == "faces":
        return [*open_sets.of(data, "portraits", "frl"), open_sets.MESH]
    if name == photos.RENDERED:
        worn = (data / other for other in (*photos.set_names(data), "scenes") if other != name)
        return [*open_sets.of(data, "heads"), *sources.read(*worn)]
    if model is None:
        return [*open_sets.of(data, "fairface"), *sources.read(data / "faces"), open_sets.MESH]
    if name == "faces-profiles":
        return [*open_sets.of(data, "fairface"), *_labeller(model, "tracker")]
    pictures = open_sets.of(data, name.removeprefix("faces-"))
    return [*pictures, open_sets.MESH, *_labeller(model, "finder", "tracker", "eyelids")]


def make(name: str, data: Path, model: Path | None, seed: int, renders: int) -> int:
    """Returns how many pictures it has."""
    found = origins(name, data, model)
    if name == "scenes":
        count = backgrounds.write(data, seed)
    else:
        if name == photos.RENDERED:
            from edgedrowsy.lab.rendering import stills

            faces = stills.faces(data, renders, seed)
        elif name == "faces":
            faces = open_faces.studio(data)
        elif model is None:
            hosts = photos.load_faces(data, photos.face_table(data, "train"))
            faces = open_faces.crowd(data, hosts, seed)
        elif name == "faces-profiles":
            faces = open_faces.profiles(data, model)
        else:
            faces = (portraits if name == "faces-fairface" else videos).faces(data, model)
        count = face_sets.write(data, name, faces)
    sources.write(data / name, found)
    return count
