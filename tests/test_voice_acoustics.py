"""The measures, on voices where the right answer is known."""

import itertools
import tracemalloc

import kaldi_native_fbank as kaldi
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from voices import FORMANTS, RATE, harmonics, rumble, speech, telephone, vowel, write_audio

from edgedrowsy import voice
from edgedrowsy.voice.acoustics import cepstra
from edgedrowsy.voice.acoustics.framing import cheapest_path
from edgedrowsy.voice.acoustics.summary import summarise
from edgedrowsy.voice.acoustics.tracks import analyse
from edgedrowsy.voice.quality.frames import SETS, frames, with_derivatives


def measured(samples):
    return summarise(analyse([samples]))


@given(st.floats(68, 550))
def test_pitch(f0):
    assert measured(vowel(f0, 0.5))["f0_hz"] == pytest.approx(f0, rel=0.005)


@given(st.floats(70, 550))
def test_pitch_of_a_voice_that_is_nearly_all_fundamental(f0):
    assert measured(harmonics(f0, [0.3, 0.01], 0.5))["f0_hz"] == pytest.approx(f0, rel=0.01)


def test_pitch_with_its_fundamental_missing_as_on_a_telephone():
    assert measured(harmonics(110, [0, 0, 0.1, 0.1, 0.1]))["f0_hz"] == pytest.approx(110, abs=1)


@settings(max_examples=25)
@given(st.floats(90, 240), st.integers(2, 4), st.integers(0, 9))
def test_a_telephone_does_not_pass_a_loud_harmonic_off_as_the_pitch(f0, loud, seed):
    amplitudes = np.where(np.arange(1, 9) == max(loud, -(-350 // f0)), 0.3, 0.02)
    noise = 0.003 * np.random.default_rng(seed).standard_normal(RATE // 2)
    heard = telephone(harmonics(f0, amplitudes, 0.5) + noise)
    assert measured(heard)["f0_hz"] == pytest.approx(f0, rel=0.02)


@pytest.mark.parametrize("formants", [FORMANTS, (320, 2200, 2900, 3700), (750, 1100, 2600, 3400)])
def test_formants(formants):
    found = measured(vowel(105, formants=formants))
    assert [found[f"f{n}_hz"] for n in (1, 2, 3)] == pytest.approx(formants[:3], rel=0.06)


@given(st.floats(90, 250), st.floats(-6, 10), st.floats(-3, 10))
def test_harmonic_differences(f0, h1_h2, h2_h4):
    decibels = np.array([h1_h2, 0, -3, -h2_h4])
    found = measured(harmonics(f0, 0.05 * 10 ** (decibels / 20), 0.5))
    # Three periods under a square window leak, in VoiceSauce too.
    assert [found["h1_h2_db"], found["h2_h4_db"]] == pytest.approx([h1_h2, h2_h4], abs=1.5)


def test_breath_lowers_the_cepstral_peak_and_the_harmonicity():
    clear, breathy = (measured(vowel(130, breath=breath)) for breath in (0.003, 0.3))
    assert clear["cpp_db"] > breathy["cpp_db"] + 3
    assert clear["hnr_db"] > breathy["hnr_db"] + 6


@pytest.mark.parametrize("per_s", [3, 6])
def test_rate_and_pauses(per_s):
    found = measured(speech(syllables=12, per_s=per_s, pause_s=0.8))
    assert found["articulation_per_s"] == pytest.approx(per_s, rel=0.05)
    assert found["pauses_per_min"] * found["spoken_s"] / 60 == pytest.approx(1)
    assert found["pause_share"] * found["spoken_s"] == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize("noise", [lambda n: harmonics(100, [0.002], n / RATE), rumble])
def test_hum_road_noise_and_the_wait_around_the_speech_change_little(noise):
    spoken = speech(syllables=10, pause_s=0.6)
    waiting = np.pad(spoken, 4 * RATE)
    found = measured(waiting + noise(len(waiting)))
    for name in ("f0_hz", "syllables_per_s", "pause_share", "voiced_share"):
        assert found[name] == pytest.approx(measured(spoken)[name], rel=0.05)


@pytest.mark.parametrize("name", SETS)
def test_the_systems_do_not_hear_the_gain(name):
    loud, quiet = (frames(analyse([speech() * np.float32(gain)]), name) for gain in (1, 0.125))
    np.testing.assert_allclose(loud, quiet, atol=0.1, rtol=0.01)


def test_mfccs_are_kaldis():
    options, samples = kaldi.MfccOptions(), speech()
    options.frame_opts.dither, options.frame_opts.window_type = 0, "hamming"
    options.use_energy, options.frame_opts.remove_dc_offset = False, False
    options.mel_opts.num_bins = 23
    reference = kaldi.OnlineMfcc(options)
    reference.accept_waveform(RATE, (1000 * samples[120:]).tolist())  # Its frame 0 is our frame 2.
    wanted = np.array([reference.get_frame(n) for n in range(reference.num_frames_ready)])
    found = analyse([1000 * samples]).mfcc[2 : len(wanted) + 2]
    # It has no earlier sample to pre-emphasise each frame's first with.
    assert np.median(np.abs(found - wanted)) < 0.1
    assert np.corrcoef(found[:, 1:].ravel(), wanted[:, 1:].ravel())[0, 1] > 0.99


def test_entropy_is_the_papers_equation():
    mfcc = np.random.default_rng(0).standard_normal((80, 13)).astype(np.float32)
    trace = np.trace(np.cov(mfcc[34:46].T, bias=True))
    assert cepstra.entropy(mfcc)[10] == pytest.approx(
        13 * np.log(np.sqrt(2 * np.pi)) + np.log(trace)
    )


@given(st.integers(1, 5), st.integers(0, 99))
def test_the_cheapest_path_is_the_cheapest_of_all(length, seed):
    rng = np.random.default_rng(seed)
    costs, changes = rng.random((length, 3), np.float32), rng.random((length - 1, 3, 3), np.float32)
    steps = np.arange(length)

    def total(path):
        return costs[steps, path].sum() + changes[steps[:-1], path[1:], path[:-1]].sum()

    best = min(map(list, itertools.product(range(3), repeat=length)), key=total)
    assert cheapest_path(costs, changes).tolist() == best


def test_derivatives_do_not_cross_a_gap():
    kept = np.arange(30) != 12
    ramp = (2.0 * np.arange(30) + 500 * (np.arange(30) > 12))[:, None]
    values = with_derivatives(ramp, kept)
    np.testing.assert_allclose(values[4:8], np.c_[ramp[4:8], [2] * 4, [0] * 4], atol=1e-9)
    assert values[:, 1].max() == pytest.approx(2)


LONG = speech(syllables=70, pause_s=0.4)


@settings(max_examples=8)
@given(st.lists(st.integers(0, len(LONG)), max_size=6))
def test_where_the_blocks_are_cut_does_not_matter(cuts):
    whole, cut = analyse([LONG]), analyse(np.split(LONG, sorted(cuts)))
    assert len(whole) == -(-len(LONG) // 160)
    np.testing.assert_array_equal(cut.measures, whole.measures)


def test_blocks_join_without_a_seam(monkeypatch):
    joined = analyse([LONG])
    monkeypatch.setattr("edgedrowsy.voice.acoustics.tracks._BLOCK", 10_000)
    np.testing.assert_allclose(joined.measures, analyse([LONG]).measures, rtol=1e-3, atol=0.02)


def test_memory_holds_the_measures_and_not_the_audio(tmp_path):
    peaks = []
    for repeats in (2, 8):
        path = write_audio(tmp_path / "a.wav", np.tile(LONG, repeats))
        tracemalloc.start()
        voice.features(path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 0.5 * 6 * LONG.nbytes
