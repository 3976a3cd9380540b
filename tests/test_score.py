"""Alerts against labels."""

import json

import pytest
from helpers import OPEN, SHUT, blinking, times
from scipy.stats import chi2

from edgedrowsy.analysis.scoring import poisson_interval
from edgedrowsy.cli import main
from edgedrowsy.io.labels import Labels

LABELS = """file,start,end,kind
a/drive.csv,20,22,shut
a/drive.csv,30,32,shut
a/drive.csv,42,44,down
a/drive.csv,52,54,unsure
elsewhere.mp4,1,5,shut
"""


def score(capsys, *words):
    status = main(["score", *map(str, words), "--json"])
    out, err = capsys.readouterr()
    return json.loads(out)["scores"] if status == 0 else err


@pytest.fixture
def fleet(tmp_path):
    """In the first drive the eyes shut at 20, 42 and 52 s, and in the second at 20 s."""
    stories = {
        "a": [*blinking(20), (2, SHUT), (20, OPEN), (1.6, SHUT), (8.4, OPEN), (2, SHUT), (6, OPEN)],
        "b": [*blinking(20), (2, SHUT), (8, OPEN)],
    }
    for name, story in stories.items():
        (tmp_path / name).mkdir()
        lines = (f"{t:.3f},{value},{value}\n" for t, value in times(*story))
        (tmp_path / name / "drive.csv").write_text("time,right,left\n" + "".join(lines))
    (tmp_path / "labels.csv").write_text(LABELS)
    return tmp_path


def test_misses_false_alerts_and_delays(fleet, capsys):
    (row,) = score(capsys, fleet, "--labels", fleet / "labels.csv")
    assert (row["episodes"], row["missed"], row["false_alerts"]) == (2, 1, 2)
    assert row["median_delay_s"] == pytest.approx(1, abs=0.15)
    assert row["false_alerts_per_hour"] == pytest.approx(2 * 3600 / 90, rel=0.01)
    assert [round(time) for _, time in row["missed_at"] + row["false_at"]] == [30, 43, 21]


def test_a_sweep_gives_what_each_setting_would(fleet, capsys):
    given = fleet, "--labels", fleet / "labels.csv"
    swept = score(capsys, *given, "--sweep", "microsleep_s=1:2.6:0.8")
    assert [(row.pop("microsleep_s"), row["false_alerts"]) for row in swept] == [
        (1.0, 2),
        (1.8, 1),
        (2.6, 0),
    ]
    assert swept[1:2] == score(capsys, *given, "--set", "microsleep_s=1.8")


def test_a_log_answers_to_the_labels_of_its_source(fleet, capsys):
    assert main(["replay", str(fleet / "a/drive.csv"), "--jsonl", str(fleet / "other.jsonl")]) == 0
    assert main(["score", str(fleet / "other.jsonl"), "--labels", str(fleet / "labels.csv")]) == 0
    assert "| shut | 2        | 1 " in capsys.readouterr().out


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffMy labels\n\n" + LABELS.replace("\n", "\r\n").replace("shut", "Shut"),
        LABELS.replace(",20,", ",0:20,"),
        LABELS.replace(",", ";").replace("20;", "20,0;").replace("a/", "a\\"),
    ],
)
def test_labels_as_spreadsheets_save_them(fleet, capsys, saved):
    wanted = score(capsys, fleet, "--labels", fleet / "labels.csv")
    (fleet / "labels.csv").write_text(saved)
    assert score(capsys, fleet, "--labels", fleet / "labels.csv") == wanted


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        ("file,from,to\n", [], "with the columns file, start, end, kind"),
        (LABELS + "a/drive.csv,5,4,shut\n", [], "line 7: it ends before it starts"),
        (LABELS + "a/drive.csv,5s,9,shut\n", [], "start '5s' is not a plain number"),
        (LABELS.replace("a/", ""), [], "fit both"),
        (LABELS, ["--sweep", "microsleep=1:2:1"], "did you mean microsleep_s"),
        (LABELS, ["--sweep", "microsleep_s=2:1:1"], "FROM:TO:STEP"),
        (LABELS, ["--sweep", "microsleep_s=1:5:1"], "microsleep_s <= sleep_s"),
    ],
)
def test_what_cannot_be_scored_names_the_cause(fleet, capsys, labels, options, cause):
    (fleet / "labels.csv").write_text(labels)
    assert cause in score(capsys, fleet, "--labels", fleet / "labels.csv", *options)


def test_labels_match_however_a_name_is_spelt_in_unicode(tmp_path):
    (path := tmp_path / "labels.csv").write_text(
        "file,start,end,kind\nZoë\xa01.mp4,1,2,shut\n", "utf-8"
    )
    assert Labels(path).of(tmp_path, [tmp_path / "Zoe\u0308 1.mp4"]) == [("shut", 1, 2)]


@pytest.mark.parametrize("count", [0, 1, 5, 14, 300])
def test_the_interval_is_poissons(count):
    exact = chi2.ppf(0.025, 2 * count) / 2 if count else 0, chi2.ppf(0.975, 2 * count + 2) / 2
    assert poisson_interval(count) == pytest.approx(exact, abs=0.03)
