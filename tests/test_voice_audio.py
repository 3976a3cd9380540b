"""Audio as users save it gives the same measures, or a message that names the file."""

import re
import socket

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from voices import RATE, harmonics, rumble, speech, write_audio, write_video

from edgedrowsy import voice
from edgedrowsy.voice import audio, conditioning
from edgedrowsy.voice.acoustics import tracks
from edgedrowsy.voice.acoustics.summary import summarise

SPEECH = speech(syllables=16, pause_s=0.5)
SAVED = {
    "studio.wav": ("pcm_s24le", 96000, "stereo"),
    "phone.wav": ("pcm_mulaw", 8000, "mono"),
    "surround.wav": ("pcm_f32le", 44100, "5.1"),
    "a.flac": ("flac", 22050, "stereo"),
    "a.opus": ("libopus", 48000, "stereo"),
    "a.mp3": ("libmp3lame", 44100, "stereo"),
    "Zoë's 100% memo.m4a": ("aac", 44100, "mono"),
    "a.au": ("pcm_s16be", RATE, "mono"),
    "a.caf": ("pcm_s16be", RATE, "mono"),
    "a.w64": ("pcm_s16le", RATE, "mono"),
    "a.webm": ("libopus", 48000, "mono"),
    "a.wma": ("mp2", 44100, "mono"),
}
FILMED = {
    "a.mp4": ("aac", {"movflags": "faststart"}),
    "fragments.mp4": ("aac", {"movflags": "frag_keyframe+empty_moov"}),
    "a.mkv": ("libopus", {}),
    "a.avi": ("pcm_s16le", {}),
}
CLEAN = summarise(tracks.analyse([SPEECH]))


def save(folder, name):
    if name in FILMED:
        return write_video(folder / name, SPEECH, FILMED[name][0], **FILMED[name][1])
    return write_audio(folder / name, SPEECH, *SAVED[name])


def assert_measures_as_clean(path):
    saved = voice.features(path)
    for measure in ("f0_hz", "f1_hz", "syllables_per_s"):
        assert saved[measure] == pytest.approx(CLEAN[measure], rel=0.03)
    for measure in ("h1_db", "h1_h2_db"):
        assert saved[measure] == pytest.approx(CLEAN[measure], abs=0.7)
    return saved


def refusal(path):
    with pytest.raises(voice.AudioError, match=re.escape(str(path))) as caught:
        voice.features(path)
    return caught.value.problems[str(path)]


@pytest.mark.parametrize("name", [*SAVED, *FILMED])
def test_every_format_gives_the_same_measures_and_a_cut_is_named(tmp_path, name):
    saved = assert_measures_as_clean(path := save(tmp_path, name))
    assert saved["duration_s"] == pytest.approx(CLEAN["duration_s"], rel=0.03)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "cut off" in refusal(path)


@settings(max_examples=10)
@given(st.floats(-0.3, 0.3), st.floats(1, 30), st.floats(0, 0.3))
def test_an_offset_and_rumble_change_nothing(tmp_path_factory, offset, hz, size):
    path = tmp_path_factory.getbasetemp() / "rumble.wav"
    shaken = SPEECH + offset + harmonics(hz, [size], len(SPEECH) / RATE)
    found = voice.features(write_audio(path, shaken, "pcm_f32le"))
    clean = voice.features(write_audio(path, SPEECH, "pcm_f32le"))
    assert found == pytest.approx(clean, rel=0.02, abs=0.02)


@given(st.integers(1, 9000), st.lists(st.integers(0, 9000), max_size=5))
def test_the_filter_keeps_the_length_wherever_the_blocks_are_cut(length, cuts):
    samples = np.float32(np.random.default_rng(0).standard_normal(length))
    whole, cut = (
        np.concatenate(list(conditioning.without_rumble(blocks, RATE)))
        for blocks in ([samples], np.split(samples, sorted(cuts)))
    )
    assert len(whole) == length
    np.testing.assert_allclose(cut, whole, atol=1e-5)


def test_the_filter_leaves_the_lowest_voice_its_shape():
    deep = harmonics(65, [0.2, 0.1, 0.1])
    kept = np.concatenate(list(conditioning.without_rumble([deep], RATE)))
    np.testing.assert_allclose(kept[1500:-1500], deep[1500:-1500], atol=2e-4)


@pytest.mark.parametrize("gains", [(1, -1), (1.5, -0.5), (-0.5, 1.5), (2, 0), (1, -1, -1, 1)])
def test_channels_do_not_cancel_even_under_shared_rumble(tmp_path, gains):
    channels = np.outer(gains, SPEECH) + 0.1 + harmonics(20, [0.3], len(SPEECH) / RATE)
    layout = "stereo" if len(gains) == 2 else "quad"
    assert_measures_as_clean(write_audio(tmp_path / "a.wav", channels, layout=layout))


@pytest.mark.parametrize("tail", [bytes(2048), b"\xff" * 9000, b"APETAGEX" + bytes(range(200))])
def test_padding_after_an_mp3_is_passed_over(tmp_path, tail):
    path = save(tmp_path, "a.mp3")
    path.write_bytes(path.read_bytes() + tail)
    assert_measures_as_clean(path)


def test_joined_mp3s_are_heard_whole_whatever_their_rates(tmp_path):
    tag, path = b"ID3\4\0\0\0\0\0\x20" + bytes(32), tmp_path / "a.mp3"
    forms = [(44100, "stereo"), (RATE, "mono")] * 4
    parts = [write_audio(path, SPEECH, "libmp3lame", *form).read_bytes() for form in forms]
    path.write_bytes(tag.join(parts))
    assert len(audio.read(path)) == pytest.approx(8 * len(SPEECH), rel=0.04)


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
        (np.full(RATE, 0.5), "is silent"),
        (np.where(np.arange(len(SPEECH)) == 9000, np.nan, SPEECH), "not numbers"),
    ],
)
def test_useless_audio_is_named(tmp_path, samples, problem):
    assert problem in refusal(write_audio(tmp_path / "a.wav", samples, "pcm_f32le"))


def test_what_is_not_audio_is_named(tmp_path):
    assert "No such file" in refusal(tmp_path / "a.wav")
    (tmp_path / "a.wav").touch()
    assert "damaged" in refusal(tmp_path / "a.wav")
    assert "no sound track" in refusal(write_video(tmp_path / "a.mp4", SPEECH, None))
    assert "their rate" in refusal(write_audio(tmp_path / "a.ul", SPEECH, "pcm_mulaw", 8000))


def test_a_playlist_opens_no_other_file_and_no_connection(tmp_path):
    other = write_audio(tmp_path / "b.aac", SPEECH, "aac")
    stream = "#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n{}\n#EXT-X-ENDLIST\n"
    with socket.create_server(("127.0.0.1", 0)) as server:
        for name, text in (
            ("list.wav", "ffconcat version 1.0\nfile b.aac\n"),
            ("near.m3u8", stream.format(other)),
            ("far.m3u8", stream.format(f"http://127.0.0.1:{server.getsockname()[1]}/b.aac")),
        ):
            (tmp_path / name).write_text(text)
            assert "no sound or video file" in refusal(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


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


def test_the_cache_keeps_the_versions_of_the_measuring_apart(tmp_path, monkeypatch):
    path, cache = write_audio(tmp_path / "a.wav", SPEECH + 0.1), tmp_path / "cache"
    first = tracks.read(path, cache, version=1)
    assert not np.allclose(tracks.read(path, cache).mfcc, first.mfcc, atol=1)
    monkeypatch.setattr(audio, "VERSION", audio.VERSION + 1)
    tracks.read(path, cache)
    assert len(list(cache.iterdir())) == 3
