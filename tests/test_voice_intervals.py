"""Intervals hold what they claim to, and `compare` says no more than its recordings can."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from voices import analyses, speech, telephone, write_audio

from edgedrowsy import voice
from edgedrowsy.voice.intervals import margin, reach

pytestmark = pytest.mark.filterwarnings("error::edgedrowsy.voice.comparison.ChannelWarning")


@pytest.fixture(scope="module")
def rested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rested")
    return [write_audio(folder / f"{n}.wav", speech(150 + 3 * n, 8, 4 + n / 9)) for n in range(5)]


@pytest.mark.parametrize("count", [2, 3, 10])
def test_one_value_in_twenty_lies_outside_however_few_came_before(count):
    new, *before = np.random.default_rng(0).standard_normal((count + 1, 20_000))
    outside = np.abs(new - np.mean(before, 0)) > reach(0.025, count) * np.std(before, 0, ddof=1)
    assert outside.mean() == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize("speakers", [8, 40])
def test_margins_cover_new_speakers_whose_recordings_err_alike(speakers):
    rng, voices = np.random.default_rng(0), np.repeat(np.arange(speakers), 10)
    errors = rng.standard_normal((500, speakers))[:, voices] + rng.normal(
        0, 0.5, (500, len(voices))
    )
    margins = np.array([margin(own, voices) for own in errors])
    assert 0.87 < np.mean(np.abs(errors) <= np.roll(margins, 1)[:, None]) < 0.94


@given(st.integers(1, 30))
def test_a_talkative_speaker_does_not_narrow_the_margin(repeats):
    errors, voices = np.arange(200.0), np.arange(200) // 5
    more = np.r_[np.tile(np.arange(5), repeats), np.arange(5, 200)]
    assert margin(errors[more], voices[more]) == pytest.approx(margin(errors, voices), abs=1)


@pytest.mark.parametrize("speakers", [1, 2, 3])
def test_a_few_speakers_give_no_margin(speakers):
    assert margin(np.zeros(60), np.arange(60) % speakers) == np.inf


def test_compare_finds_a_change_beyond_the_rested_range(rested, tmp_path, monkeypatch):
    now = write_audio(tmp_path / "now.wav", speech(120, 8, per_s=3, pause_s=0.6))
    analysed = analyses(monkeypatch)
    differences = voice.compare(now, [*rested, now, rested[0]])
    assert len(analysed) == 6
    own, *pitches = (voice.features(path)["f0_hz"] for path in (now, *rested))
    mean, deviation = np.mean(pitches), np.std(pitches, ddof=1)
    half = 2.776 * deviation * np.sqrt(1 + 1 / 5)  # Student's t, from a table.
    wanted = own, mean, deviation, (own - mean) / deviation, mean - half, mean + half
    assert differences["f0_hz"][:6] == pytest.approx(wanted, rel=1e-4)
    assert differences["f0_hz"].finding == differences["syllables_per_s"].finding == "lower"
    assert differences["f2_hz"].finding == "within range"
    assert differences["pause_share"].value > 0.1
    assert differences["pause_share"][3:] == (None, None, None, "no spread")
    with pytest.raises(voice.DataError, match="needs 2 other rested recordings, not 1"):
        voice.compare(now, [now, rested[0]])


def test_two_recordings_that_happen_to_agree_are_too_few_to_tell(rested, tmp_path):
    twin = write_audio(tmp_path / "twin.wav", speech(150.2, 8, 4))
    pitch = voice.compare(rested[4], [rested[0], twin])["f0_hz"]
    assert pitch.deviations > 26
    assert pitch.finding == "too few to tell"


def test_a_shorter_recording_gets_a_wider_range(rested, tmp_path):
    long, short = (
        voice.compare(write_audio(tmp_path / "a.wav", speech(155, n)), rested)["f0_hz"]
        for n in (9, 2)
    )
    assert short.high - short.low > 1.5 * (long.high - long.low)


def test_another_channel_is_named_but_another_gain_or_container_is_not(rested, tmp_path):
    samples = speech(155, 8)
    voice.compare(write_audio(tmp_path / "a.flac", samples / 4, "flac", 44100), rested)
    hiss = 0.005 * np.random.default_rng(0).standard_normal(len(samples))
    call = write_audio(tmp_path / "call.wav", telephone(samples))
    for now, before, message in (
        (call, rested, r"this one has \d+ dB less bass"),
        (write_audio(tmp_path / "hiss.wav", samples + hiss), rested, "more noise"),
        (write_audio(tmp_path / "2.wav", samples, layout="stereo"), rested, "2 here and 1 in"),
        (rested[0], [call, rested[1]], r"the rested recordings differ by \d+ dB"),
    ):
        with pytest.warns(voice.ChannelWarning, match=message):
            voice.compare(now, before)
