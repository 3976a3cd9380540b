import pytest
from hypothesis import settings
from needs import DATA, lacking

from edgedrowsy import Monitor

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    if not (DATA / "faces" / "faces.csv").exists():
        lacking("needs the real data sets, which cannot be shipped: set EDGEDROWSY_DATA")
    return DATA


@pytest.fixture
def monitor():
    with Monitor() as opened:
        yield opened
