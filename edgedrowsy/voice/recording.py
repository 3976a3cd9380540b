"""A recording and what is known about it: the samples that the systems fit and predict."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar
from unicodedata import normalize

from edgedrowsy.errors import AudioError, DataError

Progress = Callable[[str, int, int], None]  # The stage, the steps done and all its steps.
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Recording:
    path: Path
    label: float | None = None
    speaker: str | None = None
    text: str | None = None  # What the speaker was asked to read.
    session: str | None = None  # Which of a fixed series, such as the naps of a sleep test.
    split: str | None = None
    covariates: Mapping[str, float | str] = field(default_factory=dict)  # Traits of the speaker.
    mistakes: Mapping[str, float] = field(default_factory=dict)  # A listener's counts, by kind.
    label_name: str = "label"

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))


Source = Recording | str | os.PathLike[str]


def as_recordings(sources: Iterable[Source]) -> list[Recording]:
    if isinstance(sources, str | os.PathLike | Recording):
        raise TypeError("expected a list of files or recordings; load_corpus reads a corpus")
    recordings = [s if isinstance(s, Recording) else Recording(Path(s)) for s in sources]
    if not recordings:
        raise DataError("there are no recordings")
    speakers = one_spelling(r.speaker for r in recordings)
    sessions = one_spelling(r.session for r in recordings)
    return [
        replace(recording, speaker=speaker, session=session)
        for recording, speaker, session in zip(recordings, speakers, sessions, strict=True)
    ]


def one_spelling(names: Iterable[str | None]) -> list[str | None]:
    """Names that differ only in case, spacing or how an accent is stored take the first's form."""
    first: dict[tuple[str, ...], str] = {}
    return [
        name and first.setdefault(tuple(normalize("NFKC", str(name)).casefold().split()), name)
        for name in names
    ]


def require(recordings: Sequence[Recording], attribute: str, purpose: str) -> None:
    if lacking := [r.path for r in recordings if getattr(r, attribute) is None]:
        others = f" and {len(lacking) - 1} more have" if len(lacking) > 1 else " has"
        raise DataError(f"{lacking[0]}{others} no {attribute}, which {purpose} needs")


def each(
    recordings: Sequence[Recording],
    work: Callable[[Recording], _Result],
    stage: str,
    progress: Progress | None,
) -> Iterator[_Result]:
    """Goes on past unusable audio, so that one error at the end names every such file."""
    problems: dict[str, str] = {}
    for done, recording in enumerate(recordings, 1):
        try:
            yield work(recording)
        except AudioError as error:
            problems.update(error.problems)
        if progress:
            progress(stage, done, len(recordings))
    if problems:
        raise AudioError(problems)
