"""What tests need from the machine."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("EDGEDROWSY_DATA", ROOT.parent / "shared" / "data"))


def lacking(what):
    """A developer may go without; CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def program(name):
    return (
        shutil.which(name)
        or shutil.which(name, path="/usr/sbin")
        or lacking(f"needs the program {name}")
    )
