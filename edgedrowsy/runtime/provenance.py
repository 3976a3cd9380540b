"""What a model learnt from, on what terms, and what it started from. It is kept in its manifest."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from edgedrowsy.errors import ModelError
from edgedrowsy.runtime import model_folder

NOTICE = "This is a record of the terms as their holders state them. It is not legal advice."


class Source(NamedTuple):
    """A data set, or a model that labelled one."""

    name: str
    credit: str = ""
    terms: str = "not stated"
    open: bool = False  # Whether those terms allow commercial use.


class Record(NamedTuple):
    sources: tuple[Source, ...] = ()
    started_from: tuple[str, ...] = ()  # The models that it descends from, the earliest first.

    @property
    def open(self) -> bool:
        return all(source.open for source in self.sources)

    def adding(self, sources: Iterable[Source]) -> "Record":
        return self._replace(sources=tuple(dict.fromkeys((*self.sources, *sources))))


def read(folder: Path, name: str) -> Record:
    """Folders of release 0.1.0 have no record, and nothing is assumed in their favour."""
    model_folder.load(folder, name)
    try:
        if "sources" not in (training := model_folder.stored(folder, name, "training")):
            return Record((Source(f"The data of {folder.resolve().name}", terms="not recorded"),))
        sources = tuple(
            Source(str(s["name"]), str(s["credit"]), str(s["terms"]), s["open"] is True)
            for s in training["sources"]
        )
        return Record(sources, tuple(map(str, training["started_from"])))
    except (KeyError, TypeError):
        raise ModelError(f"{folder / name}.json is damaged: its sources are no record") from None


def inherited(folder: Path, name: str) -> Record:
    """For a model that starts from this one."""
    record, graphs = read(folder, name), model_folder.load(folder, name).graphs
    parent = f"{folder.resolve().name} ({model_folder.digest(b''.join(graphs.values()))[:12]})"
    return record._replace(started_from=(*record.started_from, parent))


def write(folder: Path, name: str, record: Record) -> None:
    sources = [source._asdict() for source in record.sources]
    training = {"sources": sources, "started_from": record.started_from}
    model_folder.amend(folder, name, training=training)


def _records(folder: Path) -> dict[str, Record]:
    extra = ["paper_eyelids"] if model_folder.has(folder, "paper_eyelids") else []
    return {name: read(folder, name) for name in (*model_folder.MODELS, *extra)}


def verdict(folder: Path) -> str:
    return _verdict(_records(folder))


def _verdict(records: dict[str, Record]) -> str:
    if closed := [name for name, record in records.items() if not record.open]:
        return f"Learnt from data that is not marked open for commercial use: {', '.join(closed)}."
    return "All of its data is marked open for commercial use."


def describe(folder: Path) -> str:
    """With the credits that the licences ask for."""
    records = _records(folder)
    lines = [f"The model {folder.resolve().name}. {_verdict(records)}"]
    for name, record in records.items():
        origin = ", then ".join(record.started_from) or "nothing"
        lines.append(f"{name}: started from {origin}" if record.sources else f"{name}: no data")
    for source in dict.fromkeys(s for record in records.values() for s in record.sources):
        users = ", ".join(name for name, record in records.items() if source in record.sources)
        named = "; ".join(filter(None, (source.name, source.credit, f"terms: {source.terms}")))
        lines.append(f"- {'Open' if source.open else 'NOT OPEN'}: {named}; in {users}")
    wrapper = textwrap.TextWrapper(
        100, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(map(wrapper.fill, [*lines, NOTICE]))
