"""FairFace (Kärkkäinen and Joo): portraits with an age, a sex and one of seven groups."""

from pathlib import Path

import pandas as pd

from edgedrowsy.lab.data.tables import read_table

ADULT_AGES = ("20-29", "30-39", "40-49", "50-59", "60-69", "more than 70")


def adults(data: Path, part: str) -> pd.DataFrame:
    """`part` is train, or val, which is test data. `path` is each image's."""
    folder = data / "fairface"
    table = read_table(folder / f"fairface_label_{part}.csv", ("file", "age", "gender", "race"))
    table = table[table["age"].isin(ADULT_AGES)]
    return table.assign(path=[folder / "fair_face" / file for file in table["file"]])
