"""One drive, as each tracker saves it: 20 s of eyelids, shut from 7 to 15 s."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgedrowsy.analysis.recordings import Recording
from edgedrowsy.errors import DataError
from edgedrowsy.io.eyelid_csv import EyelidTable
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.setup import Setup
from edgedrowsy.lab.evaluation.events import onsets

MIDNIGHT = datetime(2027, 1, 13) - timedelta(seconds=10)


def text(header, row, rate=30):
    """`row` gets the time and the eyelid distance."""
    times = np.arange(20 * rate) / rate
    return "\n".join([header, *(row(t, 0.1 if 7 <= t < 15 else 4.5) for t in times.tolist()), ""])


def at(t):
    return MIDNIGHT + timedelta(seconds=t)


def outline(distance, points):
    gap = 15 * distance / 16.8
    places = (0, 0), (30, 0), (10, -gap), (10, gap), (20, -gap), (20, gap)
    return ", ".join(f"{value:.2f}" for _ in points[::6] for place in places for value in place)


def open_face(prefix, points):
    names = ", ".join(f"{prefix}{axis}_{n}" for n in points for axis in "xy")
    return text(
        f"frame, face_id, timestamp, confidence, success, {names}",
        lambda t, d: (
            f"{30 * t + 1:.0f}, 0, {t:.3f}, 0.98, {t > 2:d}, {outline(d * (t > 2), points)}"
        ),
    )


def marked(header, mark, factor):
    return text(header, lambda t, d: f"{t}" + f",{mark if t < 2 else d * factor}" * 2)


PLAIN = text("time,right,left", lambda t, d: f"{t:.3f},{d},{d}")
FORMS = {
    "units in the header": PLAIN.replace("time,right,left", "Time (s),Right,Left"),
    "ISO dates": text("time,ear", lambda t, d: f"{at(t).isoformat()}+01:00,{d / 16.8}"),
    "day first": text("Date Time,ear", lambda t, d: f"{at(t):%d/%m/%Y %H:%M:%S.%f},{d / 16.8}"),
    "times of day": text("time,ear", lambda t, d: f"{at(t):%H:%M:%S.%f},{d / 16.8}"),
    "AM and PM": text("time,ear", lambda t, d: f"{at(t):%I:%M:%S.%f %p},{d / 16.8}"),
    "Excel's minutes": text("time;ear", lambda t, d: f"00:{t:05.2f};{d / 16.8}".replace(".", ",")),
    "named minutes": text("time_min,right,left", lambda t, d: f"{t / 60:.6f},{d},{d}"),
    "a MediaPipe script": text(
        "timestamp,leftEAR,rightEAR", lambda t, d: f"{t}" + f",{d / 16.8}" * 2
    ),
    "blend shapes": text(
        "timestamp_ms,eyeBlinkLeft,eyeBlinkRight",
        lambda t, d: f"{1e3 * t}" + f",{0.72 - d / 7}" * 2,
    ),
    "Neon": text(
        "section id,timestamp [ns],eyelid aperture left [mm],eyelid aperture right [mm]",
        lambda t, d: f"a-1,{1798884000 * 10**9 + round(1e9 * t)},{2.2 * d},{2.2 * d}",
        200,
    ),
    "OpenFace": open_face("", (36, 39, 37, 41, 38, 40, 42, 45, 43, 47, 44, 46)),
    "OpenFace's gaze": open_face("eye_lmk_", (8, 14, 10, 18, 12, 16, 36, 42, 38, 46, 40, 44)),
    "OpenFace's action units": text("timestamp, AU45_r", lambda t, d: f"{t}, {3.2 * (d < 1)}"),
    "1,000 rows a second": text("time,right,left", lambda t, d: f"{t:.3f},{d},{d}", 1000),
    **{f"the mark {m}": marked("time,ear_r,ear_l", m, 1 / 16.8) for m in (1, -1, "inf", -999)},
    "the mark -1 in mm": marked("time,right_mm,left_mm", -1, 2.2),
}


def judge(tmp_path, content, **options):
    (path := tmp_path / "a.csv").write_bytes(
        content if type(content) is bytes else content.encode()
    )
    recording = Recording(path, Reading(**options))
    states = list(recording.states(Setup()))
    assert onsets(states, "microsleep") == [pytest.approx(8, abs=0.1)]
    assert onsets(states, "unresponsive") == [pytest.approx(13, abs=0.1)]
    return recording.warning


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_closure(tmp_path, form):
    assert judge(tmp_path, FORMS[form], fps=7) is None


def test_excels_unicode_text(tmp_path):
    assert judge(tmp_path, PLAIN.replace(",", "\t").encode("utf-16")) is None


@pytest.mark.parametrize("header", ["frame,EAR2D6_r,EAR2D6_l", "row,right_ear,left_ear"])
def test_frame_numbers_need_a_rate(tmp_path, header):
    content = text(header, lambda t, d: f"{30 * t:.0f}" + f",{d / 16.8}" * 2)
    with pytest.raises(DataError, match="--fps"):
        judge(tmp_path, content)
    judge(tmp_path, content, fps=30)


def test_columns_that_the_user_names_win(tmp_path):
    content = text(
        "Zeit,time,right,left,Auge R,Auge L", lambda t, d: f"{1e3 * t},0,4,4" + f",{d / 16.8}" * 2
    )
    judge(tmp_path, content, columns="time_ms=Zeit,ear_right=Auge R,ear_left=auge l")
    judge(tmp_path, PLAIN, columns="time_ms=Zeit")  # Another table of the same folder.
    with pytest.raises(DataError, match="OURS=THEIRS"):
        judge(tmp_path, content, columns="Zeit=time_ms")


@pytest.mark.parametrize(
    "tail", ["1", "20.0,4.", "20.0,4.5,4e", '20.0,"4', "\0" * 300_000, "2\0\0\n"]
)
def test_a_power_cut_leaves_the_closure_marked_incomplete(tmp_path, tail):
    assert "602 is cut short" in judge(tmp_path, PLAIN + tail)


def noted(notes):
    return text("time,right,left,note", lambda t, d: f"{t},{d},{d},{notes.get(t, '')}")


def test_a_note_of_two_lines(tmp_path):
    judge(tmp_path, noted({5: '"a pothole,\nthen rain"'}))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (noted({5: '"pothole'}), "line 152: a quote"),
        (noted({5: '"pothole', 16: 'of 5"'}), "line 152: a quote"),
        (
            text("time,ear", lambda t, d: f"{t / 60:.6f},{d / 16.8}"),
            "1,800 rows a second.*time_min",
        ),
        (text("time,ear", lambda t, d: f"{t / 60:.6f},{d / 16.8}", 10), "600 rows a second"),
        (text("time,ear", lambda t, d: f"{at(t):%H:%M:%S},{d / 16.8}"), "rounded"),
        (text("face_id,time,ear", lambda t, d: f"{t > 5:d},{t},{d / 16.8}"), "several faces"),
        (PLAIN.replace("\n9.000,4.5", "\n9.000").replace("\n16.000,4.5", "\n1"), "goes back"),
    ],
    ids=["quote", "two quotes", "minutes", "slow minutes", "whole seconds", "faces", "cut within"],
)
def test_what_is_ambiguous_is_refused_by_name(tmp_path, content, cause):
    with pytest.raises(DataError, match=cause):
        judge(tmp_path, content)


@settings(max_examples=60)
@given(st.integers(40, len(PLAIN)), st.sampled_from([0, 1, 500]))
def test_a_cut_anywhere_keeps_every_whole_row(tmp_path_factory, length, zeros):
    content = PLAIN[:length] if length > 60 else PLAIN[:60]
    (path := tmp_path_factory.mktemp("cut") / "a.csv").write_text(content + "\0" * zeros)
    whole = content.count("\n") - 1
    times = [row.time for row in EyelidTable(path)]
    assert times[:whole] == pytest.approx(np.arange(whole) / 30, abs=1e-3)
    assert len(times) <= whole + 1
