"""Reading errors, and the selection that rejects confounded features."""

from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from voices import RATE, analyses, harmonics, speech, write_audio

from edgedrowsy import voice
from edgedrowsy.voice.metrics import classification
from edgedrowsy.voice.reading import classifier, errors, recogniser
from edgedrowsy.voice.reading.selection import select
from edgedrowsy.voice.reading.system import aggregate
from edgedrowsy.voice.text import words

SLEEPY = np.arange(60) < 30
NO_TRAITS = pd.DataFrame(index=range(60))


def test_insertions_and_substitutions():
    wanted, heard = words("The little prince sat down."), words("the the little prints sat down")
    assert errors.count("word", wanted, heard) == {
        "word_insertions": 1,
        "word_substitutions": 1,
        "word_insertion_rate": 0.2,
        "word_substitution_rate": 0.2,
    }
    assert not any(errors.count("word", wanted, wanted[:-1]).values())


def test_typography_is_no_mistake():
    assert words("“It’s  WELL-known,” (Zoe\u0308) said — ‘yes’.") == words(
        "it's well known zoë said yes"
    )
    assert words("नमस्ते दुनिया 你好") == ["नमस्ते", "दुनिया", "你", "好"]


@given(st.text("abc ", max_size=30), st.text("abc ", min_size=1, max_size=9))
def test_added_words_are_insertions(added, text):
    wanted = [*words(text), "end"]
    counted = errors.count("word", wanted, wanted + words(added))
    assert (counted["word_insertions"], counted["word_substitutions"]) == (len(words(added)), 0)


def test_long_speech_is_cut_in_its_pauses_and_none_is_lost():
    samples = np.tile(speech(syllables=20, pause_s=0.5), 12)
    cut = list(recogniser.pieces(np.array_split(samples, 17), RATE))
    np.testing.assert_array_equal(np.concatenate(cut), samples)
    assert [len(piece) < 30 * RATE for piece in cut] == [True] * 3
    assert max(np.abs(piece[-800:]).max() for piece in cut) < 0.001


@pytest.mark.parametrize("rate", [8000, 24000])
def test_a_recogniser_hears_at_its_own_rate(tmp_path, monkeypatch, rate):
    pipeline = mock.Mock(return_value={"text": "a"})
    pipeline.feature_extractor.sampling_rate = rate
    pipeline.model.can_generate.return_value = False
    monkeypatch.setattr(recogniser, "_load", lambda name: pipeline)
    recogniser.Recogniser("own").transcribe(write_audio(tmp_path / "a.wav", harmonics(440, [0.3])))
    (sound,) = pipeline.call_args.args
    assert (sound["sampling_rate"], len(sound["raw"])) == (rate, rate)
    assert np.abs(np.fft.rfft(sound["raw"])).argmax() == 440


@pytest.mark.parametrize("kind", ["number", "two groups", "three groups"])
def test_a_planted_confounded_feature_is_rejected(kind):
    rng = np.random.default_rng(1)
    trait = {
        "number": 40 + 8 * SLEEPY + np.tile([-20.0, -10, 0, 10, 20], 12),
        "two groups": np.array(list("mmmff" * 6 + "mmfff" * 6)),
        "three groups": np.array(list("aaabc" * 6 + "abbcc" * 6)),
    }[kind]
    effect = trait / 4 if kind == "number" else 9.0 * (trait == trait[0])
    features = pd.DataFrame({"confounded": effect + 3 * SLEEPY, "noise": np.tile([0.0, 1], 30)})
    # It tells the classes apart, but holds the same values in every stretch of five speakers.
    features["honest"] = np.repeat(rng.standard_normal(12) + 1.2 * SLEEPY[::5], 5)
    assert select(features, SLEEPY, NO_TRAITS).kept == ["confounded", "honest"]
    traits = pd.DataFrame({"trait": trait, "name": list(map(str, range(60))), "site": "one"})
    traits.loc[7, "trait"] = None
    assert select(features, SLEEPY, traits) == (["honest"], {"trait": ["confounded"]})


def test_noise_scores_at_chance_because_selection_is_inside_the_folds():
    honest, leaky = [], []
    sleepy, traits = SLEEPY[::3], NO_TRAITS[::3]
    for seed in range(40):
        noise = pd.DataFrame(np.random.default_rng(seed).standard_normal((20, 200))).add_prefix("f")
        chosen_on_all = noise[select(noise, sleepy, traits).kept]
        for table, scores in [(noise, honest), (chosen_on_all, leaky)][: 2 if seed < 5 else 1]:
            figures = classification(sleepy, classifier.leave_one_out(table, sleepy, traits))
            scores.append(figures["unweighted_average_recall"])
    assert np.mean(honest) == pytest.approx(0.5, abs=0.08)
    assert np.mean(leaky) > 0.65


def test_the_saved_weights_are_the_papers_pipeline():
    values = (
        np.random.default_rng(0).standard_normal((60, 6)) * np.arange(1, 7) + 9 * SLEEPY[:, None]
    )
    table = pd.DataFrame(values).add_prefix("f")[10:]
    fitted, _ = classifier.fit(table, SLEEPY[10:], NO_TRAITS[10:])
    logistic = LogisticRegression(solver="newton-cg", class_weight="balanced")
    pipeline = make_pipeline(StandardScaler(), PCA(0.9), logistic).fit(table, SLEEPY[10:])
    np.testing.assert_allclose(fitted.probability(table), pipeline.predict_proba(table)[:, 1])


def test_a_speaker_has_a_mean_a_deviation_and_each_session():
    known = [("b", "9am"), ("a", "11am"), ("a", "9am"), ("b", "11am"), ("c", "once")]
    recordings = [voice.Recording("x", speaker=name, session=when) for name, when in known]
    table = aggregate(recordings, pd.DataFrame({"f": [1.0, 2, 4, 7, 9]}))
    wanted = {"f mean": 3, "f deviation": 2**0.5, "f in 11am": 2, "f in 9am": 4}
    assert table.loc["a"].to_dict() == pytest.approx(wanted)


def with_mistakes(recordings):
    return [replace(r, mistakes={"stumbles": r.label + n % 2}) for n, r in enumerate(recordings)]


def test_from_recordings_to_a_saved_model(voice_splits, voice_cache, tmp_path):
    training, unseen = map(with_mistakes, voice_splits)
    system = voice.ReadingSystem(features=["acoustic", "mistakes"], threshold=5, cache=voice_cache)
    assert system.cross_validate(training)["unweighted_average_recall"] > 0.8
    system.fit(training).save(tmp_path)
    assert "mistakes/stumbles mean" in system.report_["selected"]
    loaded = voice.load_model(tmp_path)
    np.testing.assert_array_equal(loaded.predict_proba(unseen), system.predict_proba(unseen))
    assert loaded.evaluate(unseen)["auc"] == 1
    assert loaded.predict(unseen[::-1]).tolist() == system.predict(unseen).tolist()[::-1]
    assert np.ptp(loaded.predict_proba(unseen)[:, 1].reshape(6, 3), axis=1).max() == 0


def test_a_class_is_ruled_out_only_on_enough_speakers_and_recordings(voice_splits, voice_cache):
    def ambiguous(recordings):
        """One count tells little; the mean of a speaker's three tells the class."""
        return [
            replace(r, mistakes={"stumbles": 4 * (r.label > 5) + (n % 3) * (3 + n / 50)})
            for n, r in enumerate(recordings)
        ]

    def widths(recordings):
        return [row["high"] - row["low"] for row in system.predictions(recordings)]

    training, unseen = map(ambiguous, voice_splits)
    system = voice.ReadingSystem(features=["mistakes"], threshold=5, cache=voice_cache)
    system.fit(training)
    assert np.mean(widths(unseen)) < 0.3
    assert np.mean(widths([replace(r, speaker=None) for r in unseen])) > 0.5
    system.fit(training[: 3 * 9])
    assert set(widths(unseen)) == {1}


def test_cross_validation_measures_once_and_keeps_nothing(voice_splits, monkeypatch):
    analysed, recordings = analyses(monkeypatch), with_mistakes(voice_splits[0][::3])
    system = voice.ReadingSystem(features=["mistakes"])
    system.cross_validate(recordings)
    assert len(analysed) == len(recordings)
    system.cross_validate(recordings)
    assert len(analysed) == 2 * len(recordings)


def test_what_cannot_be_learnt_is_explained(voice_splits, voice_cache):
    recordings = with_mistakes(voice_splits[0])
    system = voice.ReadingSystem(features=["mistakes"], cache=voice_cache)
    for change, message in (
        (lambda r: replace(r, covariates={"age": 9 * r.label}), "no feature is left: 1 follow age"),
        (lambda r: replace(r, speaker=None), "53 more have no speaker"),
        (lambda r: replace(r, mistakes={}), "no mistakes_ columns"),
        (lambda r: replace(r, label=float(r.speaker == "000")), "each class needs 4 speakers"),
    ):
        with pytest.raises(voice.DataError, match=message):
            system.fit(map(change, recordings))
    with pytest.raises(voice.DataError, match="none of the model's features"):
        system.fit(recordings).predict(voice_splits[1])


def test_a_recogniser_of_another_language_is_refused(voice_splits, voice_cache, monkeypatch):
    monkeypatch.setattr(recogniser.Recogniser, "transcribe", lambda self, path: "other words")
    monkeypatch.setattr(recogniser.Recogniser, "tokens", lambda self, text: list(text))
    with pytest.raises(voice.DataError, match="wav2vec2-base-960h mishears 100% of the words"):
        voice.ReadingSystem(cache=voice_cache).fit(voice_splits[0])


def test_a_recognisers_folder_is_found_from_anywhere(voice_splits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := Path("own")).mkdir()
    system = voice.ReadingSystem(recognisers=[folder], features=["mistakes"])
    system.fit(with_mistakes(voice_splits[0])).save("model")
    assert voice.load_model("model").recognisers == [str(tmp_path / "own")]


def test_a_folder_that_is_no_recogniser_is_named(voice_splits, tmp_path):
    with pytest.raises(voice.ModelError, match="cannot load the recogniser"):
        voice.features(voice_splits[0][0], recognisers=[str(tmp_path)])
