import pytest
from hypothesis import settings
from needs import DATA, lacking

from edgedrowsy import Monitor

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_state_folder(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))


@pytest.fixture(scope="session")
def data():
    if not (DATA / "faces" / "faces.csv").exists():
        lacking("needs the real data sets, which cannot be shipped: set EDGEDROWSY_DATA")
    return DATA


@pytest.fixture
def monitor():
    with Monitor() as opened:
        yield opened


@pytest.fixture(scope="session")
def voice_folder(tmp_path_factory):
    from voices import write_corpus

    return write_corpus(tmp_path_factory.mktemp("voices"))


@pytest.fixture(scope="session")
def voice_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("voice-cache")


@pytest.fixture(scope="session")
def voice_splits(voice_folder):
    """The training and the held-out recordings, from different speakers."""
    from edgedrowsy.voice import load_corpus

    corpus = load_corpus(voice_folder / "corpus.csv", "kss")
    return [[r for r in corpus if r.split == split] for split in ("train", "devel")]


@pytest.fixture(scope="session")
def waveform_model(voice_splits, voice_cache, tmp_path_factory):
    from edgedrowsy.voice import WaveformSystem

    system = WaveformSystem(epochs=8, cache=voice_cache).fit(voice_splits[0])
    system.save(tmp_path_factory.mktemp("waveform"))
    return system
