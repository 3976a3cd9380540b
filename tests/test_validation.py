"""`drowsy` against ratings of sleepiness."""

import json

import pytest
from helpers import OPEN, SHUT, blinking, times

from edgedrowsy import Alert, Monitor
from edgedrowsy.analysis.scoring import Drive
from edgedrowsy.analysis.validation import Validation
from edgedrowsy.cli import main
from edgedrowsy.io.labels import Rating

BLANK, DROWSY = Monitor().poll(0.0), frozenset([Alert.DROWSY])


def figures(*drives):
    """A drive is its driver, a rating for each five minutes, and when one-minute alerts began."""
    validation = Validation()
    for driver, ratings, warnings in drives:
        drive = Drive()
        drive.add(BLANK)
        for on in warnings:
            drive.add(BLANK._replace(time=on, raised=DROWSY))
            drive.add(BLANK._replace(time=on + 60, cleared=DROWSY))
        drive.add(BLANK._replace(time=max(300 * (len(ratings) - 1), drive.end)))
        validation.add("a", drive, [Rating(300 * i, kss, driver) for i, kss in enumerate(ratings)])
    return validation.figures()


@pytest.mark.parametrize(
    ("ratings", "warnings", "spells", "warned", "false"),
    [
        ([4, 6, 7, 8, 9], [400], 1, 1, 0),  # On the way to 7.
        ([4, 6, 7, 8, 9], [1100], 1, 1, 0),
        ([4, 6, 7, 8, 9, 9], [1300], 1, 0, 0),  # More than one rating late.
        ([4, 6, 7, 8, 9], [100], 1, 0, 1),
        ([4, 7, 7, 5], [400], 0, 0, 0),  # Allowed, but not asked for.
        ([8, 8, 4, 4, 8], [100, 700], 2, 1, 1),
        ([8], [], 1, 0, 0),
    ],
)
def test_what_counts(ratings, warnings, spells, warned, false):
    found = figures(("A", ratings, warnings))
    own = found["drivers"]["A"]
    assert (own["spells"], own["warned"], found["false_warnings"]) == (spells, warned, false)


def test_the_mean_is_of_people_and_not_of_drives():
    hit, miss = ([5, 8], [100]), ([5, 8], [])
    found = figures(
        *[("A", *hit)] * 3, ("B", *hit), ("B", *miss), ("C", *hit), ("D", [3, 3, 4], [10])
    )
    assert [own["sensitivity"] for own in found["drivers"].values()] == [1, 0.5, 1, None]
    assert found["mean_sensitivity"] == pytest.approx(5 / 6)
    lower = 5 / 6 - 1.645 * (1 / 18) ** 0.5 / 3**0.5
    assert found["sensitivity_lower_bound_90"] == pytest.approx(lower, abs=1e-4)
    assert found["false_warnings_per_hour"] == pytest.approx(6)


@pytest.fixture
def study(tmp_path):
    for name, story in ("a", [(2.2, OPEN), (0.8, SHUT)] * 30), ("b", blinking(90)):
        lines = (f"{t:.3f},{value},{value}\n" for t, value in times(*story, rate=15))
        (tmp_path / f"{name}.csv").write_text("time,right,left\n" + "".join(lines))

    def score(ratings, *words):
        (tmp_path / "kss.txt").write_text(ratings, "utf-8")
        drives = [str(tmp_path / name) for name in ("a.csv", "b.csv")]
        return main(["score", *drives, "--kss", str(tmp_path / "kss.txt"), *words])

    return score


RATINGS = "File;Driver;Time;KSS\na.mp4;7;1:30;9\na.mp4;7;0:00;6\nb;8;0;5\nb;8;90;8,0\n"


def test_the_command(study, capsys):
    assert study(RATINGS) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "| 7 | 1 | 1 | 100% | | 8 | 1 | 0 | 0% |" in shown
    assert "| 50% | 0% | 0 |" in shown
    assert "2 of 2. A validation needs 10." in shown
    assert study(RATINGS, "--json", "--sweep", "drowsy_on=0.7:1:0.3") == 0
    rows = json.loads(capsys.readouterr().out)["scores"]
    assert [(row["drowsy_on"], row["mean_sensitivity"]) for row in rows] == [(0.7, 0.5), (1, 0)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (";9", ";90", "line 2: kss 90 is not on the scale"),
        (";9", ";", "line 2: each row needs its file, driver, time, kss"),
        ("7;0:00", "9;0:00", "line 3: a.mp4 has two drivers"),
        ("\nb;", "\nc;", "b.csv has no rating"),
        ("Driver", "Who", "missing: driver"),
    ],
)
def test_bad_ratings_are_refused_with_their_cause(study, capsys, old, new, cause):
    assert study(RATINGS.replace(old, new)) == 1
    assert cause in capsys.readouterr().err
