"""i-vectors, the regression on them, and the saved model."""

import json
import pickle
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold, cross_val_score
from voices import analyses, speech, telephone, write_audio

from edgedrowsy import voice
from edgedrowsy.voice import audio, folds
from edgedrowsy.voice.metrics import spearman
from edgedrowsy.voice.quality import compare16, regression
from edgedrowsy.voice.quality.ivector import fit_extractor
from edgedrowsy.voice.quality.mixture import fit_mixture
from edgedrowsy.voice.quality.statistics import statistics

SMALL = {"components": 8, "rank": 8}
CENTRES = np.array([[-3, 0, 0], [3, 0, 0], [0, 4, 1]])


def clusters(rng, count):
    chosen = rng.choice(3, count, p=[0.5, 0.3, 0.2])
    return chosen, CENTRES[chosen] + 0.5 * rng.standard_normal((count, 3))


@pytest.fixture(scope="module")
def trained(voice_splits, voice_cache):
    return voice.QualitySystem(**SMALL, cache=voice_cache).fit(voice_splits[0])


def test_the_mixture_finds_planted_clusters():
    rng = np.random.default_rng(0)
    mixture = fit_mixture(np.float32(clusters(rng, 5000)[1]), 3, rng)
    order = np.argsort(-mixture.weights)
    np.testing.assert_allclose(mixture.weights[order], [0.5, 0.3, 0.2], atol=0.03)
    np.testing.assert_allclose(mixture.means[order], CENTRES, atol=0.1)
    np.testing.assert_allclose(mixture.variances, 0.25, atol=0.05)
    with pytest.raises(voice.DataError, match="2048 components need 20480 frames"):
        fit_mixture(np.zeros((100, 3), np.float32), 2048, rng)


def test_ivectors_recover_planted_factors_and_follow_the_equation():
    rng = np.random.default_rng(0)
    factors, directions = rng.standard_normal((150, 2)), 0.25 * rng.standard_normal((3, 3, 2))
    drawn = (clusters(rng, 300) for _ in factors)
    recordings = [
        np.float32(x + directions[c] @ w) for w, (c, x) in zip(factors, drawn, strict=True)
    ]
    extractor = fit_extractor(recordings, 3, 2)
    found = extractor.extract(recordings)
    wanted = factors - factors.mean(axis=0)
    wanted /= np.linalg.norm(wanted, axis=1, keepdims=True)
    assert np.corrcoef((found @ found.T).ravel(), (wanted @ wanted.T).ravel())[0, 1] > 0.9

    x, deviations = (recordings[0] - extractor.centre) / extractor.scale, extractor.variances**0.5
    shares = extractor.weights * stats.norm.pdf(x[:, None], extractor.means, deviations).prod(2)
    shares /= shares.sum(axis=1, keepdims=True)
    offsets = np.sum(shares[..., None] * (x[:, None] - extractor.means) / deviations, 0).ravel()
    t, counts = extractor.directions.reshape(9, 2), np.diag(np.repeat(shares.sum(0), 3))
    plain = np.linalg.inv(np.eye(2) + t.T @ counts @ t) @ t.T @ offsets - extractor.origin
    np.testing.assert_allclose(found[0], plain / np.linalg.norm(plain), atol=1e-3)


@given(st.integers(10, 400), st.integers(0, 9), st.sampled_from([0, 1, 1e4]))
def test_statistics_are_finite_and_of_one_size(length, seed, spread):
    contours = np.float32(spread * np.random.default_rng(seed).standard_normal((length, 2)))
    vector = statistics(contours)
    assert vector.shape == (42,)
    assert np.isfinite(vector).all()
    np.testing.assert_allclose(vector[:4], [*contours.mean(0), *contours.std(0)], rtol=1e-5)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=3, max_size=30))
def test_spearman_is_scipys(pairs):
    a, b = np.transpose(pairs)
    wanted = stats.spearmanr(a, b).statistic if np.ptp(a) and np.ptp(b) else 0
    assert spearman(a, b) == pytest.approx(wanted)


def test_the_envelope_removes_planted_outliers():
    vectors = np.random.default_rng(0).standard_normal((200, 4))
    vectors[:10] += 8
    kept = regression.inliers(vectors, 0.15)
    assert (kept[:10].sum(), kept.sum()) == (0, 170)


def test_fusion_weighs_what_helps_and_leaves_noise_out():
    a, b, noise = np.random.default_rng(0).standard_normal((3, 600))
    weights = regression.fusion_weights(np.c_[a, b, noise], 0.7 * a + 0.3 * b)
    np.testing.assert_allclose(weights, [0.7, 0.3, 0])


def test_no_speaker_is_in_two_folds_even_when_none_is_named(voice_splits):
    recordings, rng = voice_splits[0], np.random.default_rng(0)
    speakers = np.unique([r.speaker for r in recordings], return_inverse=True)[1]
    timbres = rng.standard_normal((18, 12))[speakers] + 0.01 * rng.standard_normal((54, 12))
    for known in (recordings, [replace(r, speaker=None) for r in recordings]):
        fold = folds.assign(folds.voices(known, timbres), np.array([r.label for r in recordings]))
        assert pd.Series(fold).groupby(speakers).nunique().max() == 1
        assert set(fold) == set(range(5))


def test_it_learns_the_label_on_its_own_scale(trained, voice_splits):
    figures = trained.evaluate(voice_splits[1])
    assert figures["spearman_rho"] > 0.85
    assert figures["mean_absolute_error"] < 1
    with pytest.raises(voice.DataError, match="trained on 1 of these 19 recordings"):
        trained.evaluate([*voice_splits[1], voice_splits[0][0]])


def test_intervals_hold_new_speakers_and_strange_audio_gets_the_whole_scale(
    trained, voice_splits, tmp_path
):
    rows = pd.DataFrame(trained.predictions(voice_splits[1]))
    labels = [r.label for r in voice_splits[1]]
    assert np.mean((rows["low"] <= labels) & (rows["high"] >= labels)) > 0.8
    assert 0.2 < np.median(rows["high"] - rows["low"]) < 3
    usual = audio.read(voice_splits[1][0].path)
    for samples, oddity in (
        (usual / 4, None),
        (telephone(usual), "another microphone or line"),
        (usual + 0.01 * np.random.default_rng(0).standard_normal(len(usual)), "more noise"),
        (np.tile(usual, 4), "longer"),
        (speech(420, 5), "higher voice"),
    ):
        (row,) = trained.predictions([write_audio(tmp_path / "a.wav", samples)])
        assert oddity in (row["unfamiliar"] or [None])
        assert ((row["low"], row["high"]) == (1, 9)) == bool(oddity)


def test_it_is_a_scikit_learn_estimator_that_measures_once(trained, voice_splits, monkeypatch):
    analysed = analyses(monkeypatch)
    recordings, uncached = voice_splits[0], clone(trained).set_params(cache=None)
    files, labels = [str(r.path) for r in recordings], [r.label for r in recordings]
    groups = [r.speaker for r in recordings]
    assert cross_val_score(uncached, files, labels, groups=groups, cv=GroupKFold(2)).min() > 0.6
    assert len(analysed) == len(files)
    assert len(pickle.dumps(uncached)) < 2000
    with pytest.raises(NotFittedError):
        clone(trained).predict(files)
    with pytest.raises(voice.DataError, match="needs one finite label"):
        clone(trained).fit(files, labels[1:])
    with pytest.raises(TypeError, match="a list of files"):
        trained.predict(files[0])


def test_a_saved_model_predicts_alike_and_names_nobody(trained, voice_splits, tmp_path):
    trained.save(tmp_path)
    loaded = voice.load_model(tmp_path)
    assert (loaded.label_, loaded.rank, loaded.report_) == ("kss", 8, trained.report_)
    assert loaded.predictions(voice_splits[1]) == trained.predictions(voice_splits[1])
    assert "wav" not in (tmp_path / "voice.json").read_text()


def test_a_damaged_or_later_model_is_refused(trained, tmp_path):
    trained.save(tmp_path)
    manifest = json.loads((path := tmp_path / "voice.json").read_text())
    for change, message in (
        ({"format_version": 2}, "upgrade"),
        ({"settings": manifest["settings"] | {"features_version": 3}}, "upgrade"),
        ({"settings": {}}, "damaged"),
        ({"sha256": {"arrays.npz": "0"}}, r"arrays\.npz is damaged"),
    ):
        path.write_text(json.dumps(manifest | change))
        with pytest.raises(voice.ModelError, match=message):
            voice.load_model(tmp_path)


def test_ivectors_alone_are_saved(voice_splits, voice_cache, tmp_path):
    extractor = voice.IVectors(features="vqual", **SMALL, cache=voice_cache).fit(voice_splits[0])
    extractor.save(tmp_path)
    vectors = voice.load_model(tmp_path).transform(voice_splits[1])
    np.testing.assert_array_equal(vectors, extractor.transform(voice_splits[1]))
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), np.ones(18), rtol=1e-5)


def test_compare16_joins_the_fusion(voice_splits, voice_cache):
    system = voice.QualitySystem(**SMALL, compare16=True, cache=voice_cache).fit(voice_splits[0])
    assert system.report_["validation_rho"]["compare16"] > 0.7
    assert compare16.functionals(voice_splits[0][0].path, voice_cache).shape == (6373,)


def test_missing_opensmile_is_named_at_once(monkeypatch):
    compare16.extractor.cache_clear()
    monkeypatch.setitem(sys.modules, "opensmile", None)
    with pytest.raises(voice.ModelError, match="pip install opensmile"):
        voice.QualitySystem(compare16=True).fit(["a.wav", "b.wav"], [1, 2])
