import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from edgedrowsy import Monitor

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


def lacking(what):
    """A developer may go without; CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def program(name):
    return (
        shutil.which(name)
        or shutil.which(name, path="/usr/sbin")
        or lacking(f"needs the program {name}")
    )


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("EDGEDROWSY_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "faces" / "faces.csv").exists():
        lacking("needs the real data sets, which cannot be shipped: set EDGEDROWSY_DATA")
    return folder


@pytest.fixture
def monitor():
    with Monitor() as opened:
        yield opened
