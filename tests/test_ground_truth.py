"""The paper's labels, folds and metrics."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from needs import ROOT
from sklearn.metrics import balanced_accuracy_score, precision_score, roc_auc_score

from edgedrowsy.lab.data import pvt
from edgedrowsy.lab.evaluation import drowsiness_report, folds, systems
from edgedrowsy.lab.evaluation.drowsiness import METRICS, Outcome, Samples
from edgedrowsy.lab.training.paper import svm_proxy, temporal_fit

RESULTS = ROOT / "results" / "drowsiness"
SHORTER_RECIPE = pytest.mark.xfail(
    reason="made by a shorter recipe, as docs/drowsiness.md says",
    raises=AssertionError,
    strict=True,
)


@pytest.fixture(scope="module")
def recordings(data):
    return pvt.load_recordings(data)


def test_the_papers_sample_counts(recordings):
    labels = pvt.labels(pvt.sample_medians(recordings))
    assert (labels == 0).sum(axis=0).tolist() == [4845, 5100, 5221, 5345]
    assert (labels == 1).sum(axis=0).tolist() == [639, 316, 231, 155]


def test_the_authors_folds(data, recordings):
    theirs = pvt.load_folds(data, recordings)
    for subject in {recording.subject for recording in recordings}:
        roles = [(f.trains_on(subject), subject in f.validation, subject == f.test) for f in theirs]
        assert np.sum(roles, axis=0).tolist() == [23, 5, 1]


def test_the_data_set_is_read_as_published(data, recordings, tmp_path):
    """The public set also holds subjects without a rested test, and a name that lacks its dot."""
    copy = shutil.copytree(data / "pvt", tmp_path / "pvt", copy_function=shutil.copyfile) / "rt"
    copy.chmod(0o755)
    shutil.copyfile(copy / "1-3.txt", copy / "24-3txt")
    (copy / "1-2.txt").rename(copy / "1-2txt")
    np.testing.assert_array_equal(
        pvt.sample_medians(pvt.load_recordings(tmp_path)), pvt.sample_medians(recordings)
    )


def test_an_epoch_draws_evenly_from_five_strata(recordings):
    sampler = temporal_fit.StratifiedSampler(recordings[:20])
    assert (
        np.bincount(sampler.stratum[sampler.epoch(np.random.default_rng(0))]).tolist() == [256] * 5
    )


def test_slow_shares_are_those_of_table_3(recordings):
    assert 100 * temporal_fit.slow_shares(recordings) == pytest.approx(
        [12.71, 7.03, 5.21, 4.25], abs=0.2
    )


def test_the_validation_loss_is_a_weighted_relative_entropy():
    medians, shares = np.array([[300.0], [450.0], [600.0]]), np.array([0.1])
    loss = temporal_fit.validation_loss(torch.zeros(3, 1), medians, shares)
    assert loss == pytest.approx(np.log(2) * (0.5 / 0.9 + 0 + 0.5 / 0.1) / 3)


def test_a_blink_is_cut_into_closing_closed_and_reopening():
    openness = np.interp(np.arange(60), [20, 23, 29, 35], [1, 0, 0, 1])
    assert svm_proxy.blinks(openness).tolist() == [[20, 23, 29, 35]]


def test_metrics_of_resampled_subjects_are_scikit_learns():
    rng = np.random.default_rng(0)
    drowsy, subjects, counts = (
        rng.random(300) < 0.2,
        rng.integers(5, size=300),
        np.array([2, 0, 1, 1, 1]),
    )
    scores = (drowsy + rng.normal(-0.5, 1, 300)).round(1)
    got = dict(zip(METRICS, Samples(scores, drowsy, subjects).metrics(counts) / 100, strict=True))
    weights = {"sample_weight": counts[subjects]}
    assert got["AUC"] == pytest.approx(roc_auc_score(drowsy, scores, **weights))
    assert got["precision"] == pytest.approx(precision_score(drowsy, scores >= 0, **weights))
    assert got["balanced accuracy"] == pytest.approx(
        balanced_accuracy_score(drowsy, scores >= 0, **weights)
    )


def test_the_default_model_keeps_its_accuracy(data, recordings):
    """The stored folds are current, as a test below shows; so one stands for all."""
    all_folds = pvt.load_folds(data, recordings)
    balanced = [
        samples.metrics()[METRICS.index("balanced accuracy")]
        for samples in Outcome(RESULTS / "default", all_folds, recordings).timescales()
    ]
    np.testing.assert_array_less([70, 85.5, 90.3, 92.5], balanced)
    fresh = systems.default_system(recordings, minute_only=False, scores_only=True)(all_folds[0])
    stored = folds.read_fold(RESULTS / "default", all_folds[0])
    np.testing.assert_allclose(fresh[folds.SCORES], stored[folds.SCORES], atol=0.05)


@pytest.mark.parametrize(
    "name",
    [
        "default",
        "default-60s",
        "svm-proxy",
        "open",
        "paper",
        pytest.param("paper-no-context", marks=SHORTER_RECIPE),
    ],
)
def test_the_stored_folds_are_current(data, recordings, name):
    all_folds = pvt.load_folds(data, recordings)
    fingerprint = systems.fingerprint(name, recordings, all_folds)
    assert all(folds.is_current(RESULTS / name, fold, fingerprint) for fold in all_folds), (
        f"its code has changed: run edgedrowsy evaluate drowsiness --data DATA --systems {name}"
    )


def test_the_docs_tables_are_those_of_the_stored_folds(data, recordings):
    all_folds = pvt.load_folds(data, recordings)
    tables = [
        table
        for folder in filter(Path.is_dir, RESULTS.iterdir())
        for table in drowsiness_report.tables(folder.name, Outcome(folder, all_folds, recordings))
    ]
    docs = (ROOT / "docs" / "drowsiness.md").read_text("utf-8")
    assert len(tables) >= 7
    assert [table for table in tables if table not in docs] == []
