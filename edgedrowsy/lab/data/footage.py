"""Short videos of many people, with labelled episodes."""

from pathlib import Path
from typing import NamedTuple

from edgedrowsy.io.labels import Episode, Labels
from edgedrowsy.lab.data.tables import read_table


class Clip(NamedTuple):
    file: str
    path: Path
    group: str
    seconds: float  # NaN if the table does not say.
    episodes: list[Episode]


def clips(data: Path, split: str) -> list[Clip]:
    """Footage is too scarce for a validation part: any `split` but test is its train clips."""
    folder = data / "footage"
    table = read_table(folder / "footage.csv", ("file", "group", "split"), optional=("seconds",))
    table = table[(table["split"].str.lower() == "test") == (split == "test")]
    labels = Labels(folder / "episodes.csv")
    return [
        Clip(file, folder / file, group, seconds, labels.of(folder / file, [Path(file)]))
        for file, group, seconds in table[["file", "group", "seconds"]].itertuples(index=False)
    ]
