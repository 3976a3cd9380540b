"""`edgedrowsy voice`, from corpus to prediction."""

import json
import shutil
import subprocess
import sys
from importlib import metadata

import numpy as np
import pandas as pd
import pytest
from needs import ROOT
from voices import analyses, speech, telephone, write_audio

from edgedrowsy import voice
from edgedrowsy.cli import main
from edgedrowsy.voice.acoustics import tracks

SMALL = "--components", 8, "--rank", 8


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))

    def command(*words, status=0):
        assert main(["voice", *map(str, words)]) == status
        out, command.errors = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()] if "--json" in words else out

    return command


def test_features_of_one_file_store_nothing(run, tmp_path, monkeypatch):
    path, analysed = write_audio(tmp_path / "a.wav", speech(140)), analyses(monkeypatch)
    (printed,) = run("features", path, "--json", "--frames", tmp_path / "a.csv")
    assert len(analysed) == 1
    assert printed == {"file": str(path), **voice.features(path), "format_version": 1}
    frames = pd.read_csv(tmp_path / "a.csv")
    for name in ("f0_hz", "h1_h2_db"):
        assert frames[name].median() == pytest.approx(printed[name], rel=1e-5)
    assert frames["cpp_db_delta2"].notna().equals(frames["f0_hz"].notna())
    assert "f0_hz" in run("features", path)
    assert not (tmp_path / "xdg").exists()


def test_frames_overwrite_only_frames(tmp_path):
    path, corpus = write_audio(tmp_path / "a.wav", speech(140)), tmp_path / "corpus.csv"
    corpus.write_text("file\na.wav\n")
    assert main(["voice", "features", str(corpus), "--frames", str(corpus)]) == 1
    assert corpus.read_text() == "file\na.wav\n"
    again = ["voice", "features", str(path), "--frames", str(tmp_path / "a.csv")]
    assert [main(again), main(again)] == [0, 0]


def test_a_long_run_goes_on_past_bad_files_and_keeps_its_work(run, tmp_path, monkeypatch):
    good = [write_audio(tmp_path / f"{n}.wav", speech(seed=n)) for n in range(2)]
    silent = write_audio(tmp_path / "silent.wav", np.zeros(16000))
    first = run("features", good[0], silent, good[1], "--json", status=1)
    assert [row["file"] for row in first] == list(map(str, good))
    assert f"{silent} is silent" in run.errors
    assert "features: 3 of 3" in run.errors
    monkeypatch.delattr(tracks, "analyse")
    assert run("features", *good, "--json") == first


def test_a_compare_2019_folder_from_training_to_prediction(run, voice_folder, tmp_path):
    (trained,) = run("train", voice_folder, "--output", tmp_path / "m", *SMALL, "--json")
    assert (trained["label"], trained["recordings"]) == ("KSS", 54)
    (scored,) = run("evaluate", voice_folder, "--model", tmp_path / "m", "--json")
    assert (scored["split"], scored["recordings"]) == (["devel"], 18)
    assert scored["spearman_rho"] > 0.85
    run("evaluate", voice_folder, "--model", tmp_path / "m", "--split", "train", status=1)
    assert "was trained on 54 of these 54" in run.errors
    voices = [write_audio(tmp_path / f"{f0}.wav", speech(f0, 5, f0 / 40)) for f0 in (210, 125)]
    alert, sleepy = run("predict", *voices, "x.wav", "--model", tmp_path / "m", "--json", status=1)
    assert alert["prediction"] < 4 < 6 < sleepy["prediction"]
    assert alert["label"] == "KSS"
    assert "x.wav cannot be read" in run.errors
    assert alert["low"] <= alert["prediction"] <= alert["high"]
    call = write_audio(tmp_path / "call.wav", telephone(speech(150, 5)))
    printed = run("predict", call, "--model", tmp_path / "m")
    assert all(words in printed for words in ("90% interval", "1 to 9", "microphone or line"))
    assert "Unlike the training set: 1 of 1" in run.errors


def test_training_names_every_bad_file_at_once(run, voice_folder, tmp_path):
    folder = shutil.copytree(voice_folder, tmp_path / "corpus")
    (folder / "wav/train_0001.wav").unlink()
    (folder / "wav/train_0030.wav").write_bytes(b"RIFF")
    train = "train", folder / "corpus.csv", "--label", "kss", "--output", tmp_path / "m", *SMALL
    run(*train, status=1)
    assert all(word in run.errors for word in ("0001.wav", "0030.wav", "--skip-unusable"))
    assert run(*train, "--skip-unusable", "--json")[0]["recordings"] == 52


def test_cross_validation_and_its_control(run, voice_folder, voice_cache):
    common = "evaluate", voice_folder / "corpus.csv", "--label", "kss", "--cache", voice_cache
    (real,) = run(*common, "--system", "quality", *SMALL, "--json")
    (control,) = run(*common, "--system", "quality", *SMALL, "--shuffle-labels", "--json")
    assert real["spearman_rho"] > 0.85 > 0.5 > control["spearman_rho"]
    assert control["label"] == "shuffled kss"
    printed = run(*common, "--system", "reading", "--features", "acoustic")
    assert all(name in printed for name in ("unweighted_average_recall", "f1", "auc"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train C --output M --epochs 3", "--epochs is no option of --system quality"),
        ("train C --output M --rank 5000", "rank 1 to 800"),
        ("train C --output M --split test", "has no labelled rows in test"),
        ("evaluate C --system quality", "no speaker, which cross-validation needs"),
        ("evaluate C --model M", "holds no voice model"),
    ],
)
def test_mistakes_are_named(run, voice_folder, tmp_path, words, message):
    run(*({"C": voice_folder, "M": tmp_path}.get(w, w) for w in words.split()), status=1)
    assert message in run.errors


def test_compare_gives_ranges_and_no_verdict(run, voice_folder, tmp_path):
    *rested, now = (voice_folder / f"wav/train_000{n}.wav" for n in range(4))
    (printed,) = run("compare", now, "--rested", *rested, "--json")
    pitch = printed["measures"]["f0_hz"]
    assert (pitch["finding"], printed["warnings"]) == ("lower", [])
    assert pitch["value"] < pitch["low"] < pitch["rested_mean"] < pitch["high"]
    assert pitch["deviations"] < -5
    call = write_audio(tmp_path / "call.wav", telephone(speech(215, 5)))
    printed = run("compare", call, "--rested", *rested)
    assert all(words in printed for words in ("too few to tell", "give 5 or more", "no verdict"))
    assert "Warning: another microphone" in run.errors


@pytest.mark.parametrize("system", ["quality", "reading"])
def test_a_model_of_format_1_still_opens(run, system, tmp_path):
    """Trained on synthetic voices; a change to the features or the format must not move it."""
    paths = [
        write_audio(tmp_path / f"{n}.wav", speech(110 + 30 * n, 5, 3.5 + n / 2)) for n in range(4)
    ]
    folder = ROOT / "tests" / "stored" / f"voice-{system}-1"
    found = voice.load_model(folder).predictions(paths)
    wanted = json.loads((folder / "expected.json").read_text())
    assert found == [pytest.approx(row, abs=0.02) for row in wanted]
    assert "interval" not in run("predict", paths[0], "--model", folder)
    assert "Train it again" in run.errors


@pytest.mark.parametrize(("system", "wanted"), [("quality", 4.224), ("reading", 0.056)])
def test_a_model_of_format_1_is_fed_what_it_was_trained_on(system, wanted, tmp_path):
    """The values are those of the release that made the models, on audio now measured otherwise."""
    path = write_audio(tmp_path / "a.wav", telephone(speech(150, 5, 4.3)) + 0.05)
    voice.load_model(ROOT / "tests" / "stored" / f"voice-{system}-1").save(tmp_path / "copy")
    (row,) = voice.load_model(tmp_path / "copy").predictions([path])
    assert row.get("probability", row["prediction"]) == pytest.approx(wanted, abs=0.02)


def test_the_camera_path_imports_none_of_it():
    program = (
        "import sys, edgedrowsy.cli\n"
        "edgedrowsy.cli.build_parser(), edgedrowsy.Monitor()\n"
        "print(*{'edgedrowsy.voice', 'scipy', 'sklearn', 'torch', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "\n"


def test_without_the_extra_the_command_names_it():
    program = "import sys, edgedrowsy.cli as c; sys.modules['pandas'] = None; sys.exit(c.main())"
    words = "voice", "train", "a.csv", "--output", "m"
    done = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    assert "pip install '.[voice]'" in done.stderr


def test_the_extra_holds_nothing_gpl_or_non_commercial():
    extra = " ".join(r for r in metadata.requires("edgedrowsy") if r.endswith('"voice"'))
    assert "transformers" in extra
    assert "parselmouth" not in extra
    assert "opensmile" not in extra
