"""The voice package on real speech. `edgedrowsy evaluate voice` has the slower figures."""

from dataclasses import replace

import numpy as np
import pytest
from needs import lacking
from voices import write_audio
from watched import addresses, outside

from edgedrowsy import voice
from edgedrowsy.lab.evaluation import voice_copies
from edgedrowsy.lab.evaluation.voice import VoiceChecks
from edgedrowsy.voice import audio
from edgedrowsy.voice.acoustics import tracks
from edgedrowsy.voice.reading.recogniser import DEFAULT, Recogniser
from edgedrowsy.voice.waveform import alignment, phonetics


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("voice-checks")


@pytest.fixture
def figures(data, work):
    def measure(check, *arguments):
        found = getattr(VoiceChecks(data / "speech", work), check)(*arguments)
        return {figure.name: figure.value for figure in found}

    return measure


@pytest.fixture(scope="module")
def read(data):
    return voice.load_corpus(data / "speech/librispeech_read/metadata.csv", None)


def downloaded(name):
    try:
        Recogniser(name).tokens("a")
    except voice.ModelError as error:
        lacking(f"needs {name} from Hugging Face ({error})")
    return name


def test_a_downloaded_recogniser_does_not_contact_its_hub(tmp_path):
    script = (
        f"from {Recogniser.__module__} import *; Recogniser({downloaded(DEFAULT)!r}).tokens('a')"
    )
    assert not outside(addresses(tmp_path, "-c", script))


def test_against_voicesauce(figures):
    found = figures("voicesauce")
    limits = {"f0_hz": 2, "f1_hz": 10, "f2_hz": 10, "h1_h2_db": 1, "h2_h4_db": 1.5, "cpp_db": 1.5}
    assert [n for n in limits if not found[f"{n}, median error, all clips"] <= limits[n]] == []
    assert found["VoiceSauce's frames that we find voiced"] > 90


def test_ivectors_identify_speakers(data, work):
    figure = next(VoiceChecks(data / "speech", work).ivectors(one_in=5))
    assert figure.name == "speakers identified, mfcc i-vectors"
    assert figure.value >= 90


def test_entropy_follows_the_syllable_rate(figures):
    found = figures("rate")
    assert found["r of the marked syllable rate with mean entropy"] >= 0.4
    assert found["r of the marked syllable rate with syllables_per_s"] >= 0.7


def test_the_quality_system_on_unseen_speakers(figures):
    found = figures("quality", 0)
    assert found["quality: spearman_rho"] > 0.7
    assert 85 <= found["quality: 90% intervals cover"] <= 95
    assert found["quality: unfamiliar, speechocean"] <= 10
    assert found["quality: unfamiliar, emodb"] >= 80


def test_a_telephone_line_leaves_each_speaker_their_pitch(read, work, tmp_path):
    for clip in read[::10]:
        call = voice_copies.telephone(tmp_path / "call.wav", audio.read(clip.path))
        wanted = voice.features(clip.path, cache=work / "cache")["f0_hz"]
        assert voice.features(call)["f0_hz"] == pytest.approx(wanted, rel=0.05)


@pytest.mark.parametrize("name", [DEFAULT, "openai/whisper-tiny"])
def test_a_recogniser_finds_planted_errors(read, name):
    options = {"recognisers": [downloaded(name)], "language": "en"}
    clip, short = next(r for r in read if 4 < len(r.text.split()) < 12), name.partition("/")[2]
    first, _, *middle, _, last = clip.text.split()
    misread = replace(clip, text=" ".join([first, *middle, "xylophone", last]))
    clean, planted = (voice.features(recording, **options) for recording in (clip, misread))
    for kind in ("word_insertions", "word_substitutions"):
        assert planted[f"{short}/{kind}"] == clean[f"{short}/{kind}"] + 1


def test_a_reading_longer_than_whisper_hears_is_transcribed_whole(read, tmp_path):
    clips = read[:4]
    path = write_audio(tmp_path / "long.wav", np.concatenate([audio.read(r.path) for r in clips]))
    wanted = sum(len(r.text.split()) for r in clips)
    assert len(audio.read(path)) > 32 * audio.RATE
    heard = Recogniser(downloaded("openai/whisper-tiny")).transcribe(path)
    assert len(heard.split()) == pytest.approx(wanted, rel=0.1)


def test_aligned_vowels_are_voiced_and_an_unknown_word_is_left_out(read):
    clip = read[1]
    phones = alignment.phones(clip.path, clip.text.replace("anxiety", "angzyety"))
    voiced = tracks.read(clip.path).voiced[: len(phones)]
    assert voiced[phonetics.classes_of(phones, "manner") == 1].mean() > 0.75
    assert voiced[np.isin(phones, ["S", "F", "SIL"])].mean() < 0.2
    assert 30 < np.sum(phones == alignment.UNKNOWN) < 100


def test_pre_training_and_transfer(read, work, voice_splits, voice_cache):
    known, unseen = read[:80:2], read[80::2]
    nets = voice.ArticulatoryNets(categories=["manner"], epochs=6, cache=work / "cache").fit(known)
    nets.save(work / "nets")
    nets = voice.load_model(work / "nets")
    scores = nets.evaluate(unseen)
    assert scores["manner_accuracy"] > scores["manner_majority"] + 0.1
    system = voice.WaveformSystem(nets=["manner"], pretrain=nets, epochs=6, cache=voice_cache)
    assert system.fit(voice_splits[0]).evaluate(voice_splits[1])["spearman_rho"] > 0.6
