"""Audio as users save it gives the same measures, or a message that names the file."""

import re

import numpy as np
import pytest
from voices import RATE, rumble, speech, write_audio

from edgedrowsy import voice
from edgedrowsy.voice import audio
from edgedrowsy.voice.acoustics import tracks

SPEECH = speech(syllables=16, pause_s=0.5)
SAVED = {
    "studio.wav": ("pcm_s24le", 96000, "stereo"),
    "phone.wav": ("pcm_mulaw", 8000, "mono"),
    "surround.wav": ("pcm_f32le", 44100, "5.1"),
    "a.flac": ("flac", 22050, "stereo"),
    "a.opus": ("libopus", 48000, "stereo"),
    "a.mp3": ("libmp3lame", 44100, "stereo"),
    "Zoë's 100% memo.m4a": ("aac", 44100, "mono"),
}


def refusal(path):
    with pytest.raises(voice.AudioError, match=re.escape(str(path))) as caught:
        voice.features(path)
    return caught.value.problems[str(path)]


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_same_measures(tmp_path, name):
    clean = voice.features(write_audio(tmp_path / "clean.wav", SPEECH))
    saved = voice.features(write_audio(tmp_path / name, SPEECH, *SAVED[name]))
    for measure in ("f0_hz", "f1_hz", "syllables_per_s", "duration_s"):
        assert saved[measure] == pytest.approx(clean[measure], rel=0.03)
    for measure in ("h1_db", "h1_h2_db"):
        assert saved[measure] == pytest.approx(clean[measure], abs=0.7)


@pytest.mark.parametrize("name", SAVED)
def test_a_cut_file_is_not_taken_for_a_short_one(tmp_path, name):
    path = write_audio(tmp_path / name, SPEECH, *SAVED[name])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "damaged" in refusal(path)


def test_a_hole_is_noticed(tmp_path):
    path = write_audio(tmp_path / "a.flac", SPEECH, "flac")
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2] + content[len(content) * 3 // 4 :])
    assert "damaged" in refusal(path)


def test_a_wav_from_a_pipe_and_an_mp3_without_a_header_are_whole(tmp_path):
    wav = write_audio(tmp_path / "a.wav", SPEECH)
    content = bytearray(wav.read_bytes())
    content[4:8] = content[content.find(b"data") + 4 : content.find(b"data") + 8] = b"\xff" * 4
    wav.write_bytes(content)
    assert len(audio.read(wav)) == len(SPEECH)
    mp3 = write_audio(tmp_path / "a.mp3", SPEECH, "libmp3lame", write_xing="0")
    assert len(audio.read(mp3)) == pytest.approx(len(SPEECH), abs=0.2 * RATE)


@pytest.mark.parametrize(
    ("samples", "problem"),
    [
        (np.zeros(RATE), "is silent"),
        (SPEECH[: RATE // 4], "is too short: 0.25 s"),
        (0.1 * np.random.default_rng(0).standard_normal(2 * RATE), "has no speech"),
        (rumble(3 * RATE), "has no speech"),
        (np.full(RATE, 0.5), "has no speech"),
        (np.where(np.arange(len(SPEECH)) == 9000, np.nan, SPEECH), "not numbers"),
    ],
)
def test_useless_audio_is_named(tmp_path, samples, problem):
    assert problem in refusal(write_audio(tmp_path / "a.wav", samples, "pcm_f32le"))


def test_what_is_not_audio_is_named(tmp_path):
    assert "No such file" in refusal(tmp_path / "a.wav")
    (tmp_path / "a.wav").touch()
    assert "damaged" in refusal(tmp_path / "a.wav")
    write_audio(tmp_path / "b.wav", SPEECH)
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile b.wav\n")
    assert "is not WAV" in refusal(tmp_path / "list.wav")


def test_too_long_a_file_is_refused_from_its_header(tmp_path):
    path = write_audio(tmp_path / "a.flac", np.tile(SPEECH, 15), "flac")
    with pytest.raises(voice.AudioError, match="longer than 1 minutes"):
        next(audio.stream(path, 60))


def test_the_cache_follows_the_content_and_survives_damage(tmp_path, monkeypatch):
    path, cache = write_audio(tmp_path / "a.wav", SPEECH), tmp_path / "cache"
    first = voice.features(path, cache=cache)
    assert cache.stat().st_mode & 0o077 == 0
    with monkeypatch.context() as patch:
        patch.delattr(tracks, "analyse")
        assert voice.features(path.rename(tmp_path / "b.wav"), cache=cache) == first
    (entry,) = cache.iterdir()
    entry.write_bytes(entry.read_bytes()[:500])
    assert voice.features(tmp_path / "b.wav", cache=cache) == first
    changed = voice.features(write_audio(tmp_path / "b.wav", speech(220)), cache=cache)
    assert changed["f0_hz"] == pytest.approx(220, rel=0.05)
