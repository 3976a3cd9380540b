"""The drowsiness systems that are cross-validated: each turns a fold into its test predictions."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from edgedrowsy import AlertSettings, Calibration
from edgedrowsy.alerts.fatigue import Fatigue
from edgedrowsy.drowsiness.stream import TemporalModel
from edgedrowsy.drowsiness.thresholds import PUBLISHED, Thresholds
from edgedrowsy.judging import Judge
from edgedrowsy.lab.data import pvt
from edgedrowsy.lab.data.pvt import Fold, Recording
from edgedrowsy.lab.evaluation.folds import SCORES, Results, System
from edgedrowsy.lab.evaluation.source_digest import source_digest
from edgedrowsy.lab.training import drowsiness_fit, drowsiness_model
from edgedrowsy.lab.training.drowsiness_fit import Recipe
from edgedrowsy.lab.training.drowsiness_net import DrowsinessNet
from edgedrowsy.lab.training.paper import svm_proxy, temporal_fit
from edgedrowsy.lab.training.replay import DISTORTIONS, Trace
from edgedrowsy.runtime.backends.cpu import CpuBackend
from edgedrowsy.state import fatigue

THRESHOLDS = 0.52, 0.6, 0.68, 0.76, 0.84  # For `drowsy_on`.
DROWSY_ALERTS = "drowsy alerts"  # At each, how many in each of the test subject's recordings,
REFERENCED_ALERTS = "drowsy alerts with a reference"  # and with what their rested test taught.


def _maker(name: str, epochs: int | None) -> partial[System]:
    """The function that makes a system from recordings, with the options that it is given."""
    epochs = epochs or temporal_fit.EPOCHS
    return {
        "default": partial(default_system, minute_only=False, scores_only=False),
        "default-60s": partial(default_system, minute_only=True, scores_only=True),
        "paper": partial(_paper_cnn, context=True, epochs=epochs),
        "paper-no-context": partial(_paper_cnn, context=False, epochs=epochs),
        "svm-proxy": partial(_svm_proxy),
        "open": partial(_thresholds, limits=PUBLISHED),
    }[name]


def build(name: str, recordings: Sequence[Recording], epochs: int | None = None) -> System:
    return _maker(name, epochs)(recordings)


def fingerprint(
    name: str, recordings: Sequence[Recording], folds: Sequence[Fold], epochs: int | None = None
) -> str:
    """Of all that decides a system's predictions: the data, the options and the code."""
    maker = _maker(name, epochs)
    code = source_digest(maker.func.__module__, maker.func.__name__)
    lengths = [(r.subject, r.test, len(r.eyelids), len(r.speeds)) for r in recordings]
    digest = hashlib.sha256(json.dumps([code, maker.keywords, sorted(folds), lengths]).encode())
    for r in recordings:
        for array in (r.eyelids, r.onsets_ms, r.speeds):
            # Machines differ in the last bits of a double, and in the bits of a NaN.
            digest.update(np.nan_to_num(array, nan=-1e30).astype("<f4").tobytes())
    return digest.hexdigest()


def _paper_cnn(recordings: Sequence[Recording], context: bool, epochs: int) -> System:
    shares = temporal_fit.slow_shares(recordings)

    def run(fold: Fold) -> Results:
        training = [r for r in recordings if fold.trains_on(r.subject)]
        validation = [r for r in recordings if r.subject in fold.validation]
        net, losses = temporal_fit.fit(training, validation, shares, context, epochs, fold.test)
        logits = temporal_fit.predict(net, [r for r in recordings if r.subject == fold.test])
        return {SCORES: logits.numpy(), "validation losses": np.array(losses)}

    return run


def _svm_proxy(recordings: Sequence[Recording]) -> System:
    x = np.concatenate([svm_proxy.features(r) for r in recordings])
    labels = pvt.labels(pvt.sample_medians(recordings))
    subjects = np.concatenate([[r.subject] * len(r.sample_frames()) for r in recordings])

    def run(fold: Fold) -> Results:
        rest = subjects != fold.test
        svms = [svm_proxy.fit(x[rest], column[rest], subjects[rest]) for column in labels.T]
        return {SCORES: np.stack([svm.decision_function(x[~rest]) for svm in svms], axis=1)}

    return run


def _thresholds(recordings: Sequence[Recording], limits: dict[str, float]) -> System:
    """It learns nothing, so a fold only plays its test subject's recordings."""

    def play(recording: Recording) -> np.ndarray:
        judge, scores = (
            Judge(partial(Thresholds(limits).new_stream, 0), AlertSettings(), Calibration()),
            [],
        )
        for seen in Trace.steady(recording.eyelids).measurements():
            judge.observe(seen)
            scores.append(judge.stream.probabilities or (0.0,) * 4)
        return np.array(scores)[recording.sample_frames() - 1] - 0.5

    return lambda fold: {
        SCORES: np.concatenate([play(r) for r in recordings if r.subject == fold.test])
    }


def default_system(recordings: Sequence[Recording], minute_only: bool, scores_only: bool) -> System:
    """Its recipe is fixed, so like the paper's SVMs it trains on all 28 other subjects.

    `scores_only` leaves out the distorted eyelids and the alerts, which take most of the time.
    """
    recipe = Recipe(minute_only=True, other_trackers=0) if minute_only else Recipe()
    lessons = drowsiness_fit.make_lessons(recordings, recipe, seed=0)

    def run(fold: Fold) -> Results:
        net = drowsiness_fit.fit(
            [lesson for lesson in lessons if lesson.subject != fold.test], recipe
        )
        tests, rng = (
            [r for r in recordings if r.subject == fold.test],
            np.random.default_rng(fold.test),
        )

        def scores(recording: Recording, distortion: str) -> np.ndarray:
            trace = DISTORTIONS[distortion](recording.eyelids, rng)
            return net.head.logits(
                drowsiness_fit.pooled(trace, recording.sample_frames(), recipe)
            ).numpy()

        names = [SCORES] if scores_only else DISTORTIONS
        results = {name: np.concatenate([scores(r, name) for r in tests]) for name in names}
        if not scores_only:
            results[DROWSY_ALERTS], results[REFERENCED_ALERTS] = _drowsy_alerts(net, tests)
        return results

    return run


def _drowsy_alerts(net: DrowsinessNet, recordings: Sequence[Recording]) -> np.ndarray:
    """(2, recordings, thresholds). By judging alone, so that no change to seeing outdates it."""
    temporal, usual = (
        TemporalModel(drowsiness_model.to_model(net), CpuBackend(), 1),
        AlertSettings(),
    )
    gap = usual.drowsy_on - usual.drowsy_off
    settings = [replace(usual, drowsy_on=on, drowsy_off=on - gap) for on in THRESHOLDS]

    def play(recording: Recording, rested_share: float | None) -> tuple[np.ndarray, float | None]:
        judge = Judge(lambda: temporal.new_stream(0), usual, Calibration(rested_share=rested_share))
        policies, onsets = list(map(Fatigue, settings)), [set[object]() for _ in settings]
        for seen in Trace.steady(recording.eyelids).measurements():
            doing = judge.observe(seen)
            assert doing is not None
            if judge.stream.waiting:
                temporal.advance([judge.stream])
            score = fatigue(judge.stream.read()[2])
            for policy, reasons in zip(policies, onsets, strict=True):
                reasons.add(policy.update(score, doing))
        counts = np.array([len(reasons - {None}) for reasons in onsets])
        return counts, judge.driver.calibration.rested_share

    fresh = {r.test: play(r, None) for r in recordings}
    stored = fresh[pvt.RESTED_TEST][1]
    return np.array(
        [[fresh[r.test][0] for r in recordings], [play(r, stored)[0] for r in recordings]]
    )
