"""Stored folds: when they count as current, and what becomes of those that do not."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from needs import ROOT

from edgedrowsy.cli import main
from edgedrowsy.errors import DataError
from edgedrowsy.lab.data import pvt
from edgedrowsy.lab.data.pvt import Fold, Recording
from edgedrowsy.lab.evaluation import folds, systems
from edgedrowsy.lab.evaluation.folds import SCORES

FOLD = Fold(1, (2,))
FORMAT_1 = ROOT / "tests" / "stored" / "folds-1"
RECORDING = Recording(1, 1, np.ones((1800, 2), "f4"), np.array([2e3, 9e3]), np.array([3e-3, 2e-3]))


def test_a_fold_of_format_1_opens_but_is_not_current():
    results = folds.read_fold(FORMAT_1, FOLD)
    assert {name: array.shape for name, array in results.items()} == {
        SCORES: (266, 4),
        "validation losses": (20,),
    }
    assert results[SCORES][0] == pytest.approx([-0.675, -1.181, -1.815, -2.342], abs=1e-3)
    assert not folds.is_current(FORMAT_1, FOLD, systems.fingerprint("paper", [RECORDING], [FOLD]))


def test_every_replaced_fold_is_kept(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "paper")
    for value, fingerprint in enumerate("aba"):
        folds.write_fold(folder, FOLD, {SCORES: np.array([value])}, fingerprint)
    first, *others = (folder / "earlier" / n for n in "123")
    assert (first / "subject-1.npz").read_bytes() == (FORMAT_1 / "subject-1.npz").read_bytes()
    assert [folds.read_fold(f, FOLD) for f in (*others, folder)] == [{SCORES: n} for n in range(3)]
    assert [folds.is_current(folder, FOLD, fingerprint) for fingerprint in "ab"] == [True, False]


def test_a_later_or_damaged_fold_is_named(tmp_path):
    np.savez(path := folds.fold_file(tmp_path, FOLD), format_version=folds.FORMAT_VERSION + 1)
    with pytest.raises(DataError, match=r"subject-1\.npz was written by a later"):
        folds.is_current(tmp_path, FOLD, "a")
    for content in (path.read_bytes()[:-30], b"", b"text"):
        path.write_bytes(content)
        with pytest.raises(DataError, match=r"subject-1\.npz is damaged"):
            folds.is_current(tmp_path, FOLD, "a")


def test_the_fingerprint_follows_the_data_the_folds_and_the_options():
    changes = [
        {},
        {"subject": 2},
        {"test": 2},
        {"eyelids": RECORDING.eyelids + 0.01},
        {"eyelids": RECORDING.eyelids * np.nan},
        {"onsets_ms": RECORDING.onsets_ms + 1},
        {"speeds": RECORDING.speeds * 1.001},
    ]
    found = [systems.fingerprint("paper", [replace(RECORDING, **c)], [FOLD]) for c in changes]
    found += [
        systems.fingerprint("paper", [RECORDING], [Fold(1, (3,))]),
        systems.fingerprint("paper", [RECORDING], [FOLD], epochs=20),
        *(
            systems.fingerprint(name, [RECORDING], [FOLD])
            for name in ("paper-no-context", "default", "default-60s", "svm-proxy")
        ),
    ]
    assert len(set(found)) == len(found)


def test_the_fingerprint_ignores_what_cannot_change_a_prediction():
    rounded = replace(RECORDING, speeds=np.nextafter(RECORDING.speeds, 1))
    for name, epochs in (("paper", 200), ("svm-proxy", 3)):
        wanted = systems.fingerprint(name, [RECORDING], [FOLD])
        assert systems.fingerprint(name, [rounded], [FOLD], epochs) == wanted


def test_the_command_runs_again_only_the_folds_that_are_not_current(
    data, tmp_path, capsys, monkeypatch
):
    stored, ran = ROOT / "results" / "drowsiness" / "svm-proxy", []
    recordings = pvt.load_recordings(data)
    all_folds = pvt.load_folds(data, recordings)
    current = systems.fingerprint("svm-proxy", recordings, all_folds)
    folder = tmp_path / "svm-proxy"
    for fold in all_folds:
        folds.write_fold(folder, fold, folds.read_fold(stored, fold), current)
    monkeypatch.setattr(
        systems, "build", lambda *_: lambda fold: ran.append(fold) or folds.read_fold(stored, fold)
    )
    command = ["evaluate", "drowsiness", "--data", str(data), "--results", str(tmp_path)]
    assert main([*command, "--systems", "svm-proxy"]) == 0
    wanted = capsys.readouterr().out
    assert not ran

    shutil.copyfile(FORMAT_1 / "subject-1.npz", folder / "subject-1.npz")
    wrong = {SCORES: -folds.read_fold(stored, all_folds[1])[SCORES]}
    folds.write_fold(folder, all_folds[1], wrong, "other code")
    assert main([*command, "--systems", "svm-proxy"]) == 0
    shown = capsys.readouterr()
    assert (shown.out, ran) == (wanted, all_folds[:2])
    assert "2 stored folds are not from this data, options and code" in shown.err
