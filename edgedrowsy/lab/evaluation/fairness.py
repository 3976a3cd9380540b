"""Whether everyone is seen alike, on FairFace's test portraits."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from edgedrowsy import EyeState, Monitor
from edgedrowsy.lab.data import fairface, photos
from edgedrowsy.lab.data.tables import held_out
from edgedrowsy.lab.evaluation import Figure
from edgedrowsy.lab.evaluation.photos import percent, show


def evaluate_fairness(data: Path, model: str, split: str) -> Iterator[Figure]:
    """Some of these people do have their eyes shut; it is the gaps between groups that matter."""
    table, monitor = (
        fairface.adults(data, "val" if split == "test" else "train"),
        Monitor(model=model),
    )
    if split != "test":
        table = table[held_out("fairface/" + table["file"])]
    states = [show(monitor, photos.read_gray(path))[-1] for path in table["path"]]
    outcomes = pd.DataFrame(
        [(state.face is not None, state.eye_state is EyeState.SHUT) for state in states],
        table.index,
        ["found", "shut"],
    )
    groups = [group for by in ("race", "gender", "age") for group in outcomes.groupby(table[by])]
    for name, rows in [("everyone", outcomes), *groups]:
        yield from percent(f"Faces found: {name}", rows["found"])
    for name, rows in [("everyone", outcomes), *groups]:
        yield from percent(f"Of those, eye state shut: {name}", rows["shut"][rows["found"]])
