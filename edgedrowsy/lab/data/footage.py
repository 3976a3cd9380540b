"""Short videos of many people, with labelled episodes."""

from pathlib import Path
from typing import NamedTuple

from edgedrowsy.io.labels import Episode, Labels
from edgedrowsy.lab.data.tables import read_table


class Clip(NamedTuple):
    file: str
    path: Path
    group: str
    episodes: list[Episode]


def clips(data: Path, split: str) -> list[Clip]:
    """Footage is too scarce for a validation part: any `split` but test is its train clips."""
    folder = data / "footage"
    table = read_table(folder / "footage.csv", ("file", "group", "split"))
    table = table[(table["split"].str.lower() == "test") == (split == "test")]
    labels = Labels(folder / "episodes.csv")
    return [
        Clip(file, folder / file, group, labels.of(folder / file, [Path(file)]))
        for file, group in zip(table["file"], table["group"], strict=True)
    ]
