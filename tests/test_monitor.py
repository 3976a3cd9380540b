"""The public API's promises."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import DRIVER, asleep, encode, film, play_people
from hypothesis import given
from hypothesis import strategies as st

from edgedrowsy import ModelError, Monitor, MonitorGroup, State
from edgedrowsy.runtime import model_folder
from edgedrowsy.synthetic.cabin import Cabin

STORY = (0.5, [DRIVER]), (1.3, [asleep(DRIVER)]), (0.3, [DRIVER]), (0.2, [])


def test_state_is_immutable_and_plain_json(monitor):
    states = play_people(monitor, *STORY)
    with pytest.raises(AttributeError):
        states[0].level = 4
    plain = [state.to_dict() for state in states]
    assert json.loads(json.dumps(plain, allow_nan=False)) == plain
    assert list(plain[0]) == list(State._fields)
    assert list(plain[0]["face"]) == ["box", "eyes", "yaw", "pitch", "roll"]
    assert plain[50]["alerts"] == ["microsleep"]
    assert [list(event) for row in plain for event in row["events"]] == [["kind", "start", "end"]]
    assert (plain[-1]["status"], plain[-1]["face"], plain[-1]["eyelids"]) == (
        "no_face",
        None,
        [None, None],
    )
    assert f"{states[0].status}" == "tracking"


def test_reset_gives_the_same_output_again(monitor):
    first = play_people(monitor, *STORY)
    monitor.reset()
    assert play_people(monitor, *STORY) == first


def test_monitors_in_several_threads():
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda _: play_people(Monitor(), *STORY), range(4)))
    assert results == [play_people(Monitor(), *STORY)] * 4


def test_use_after_close(monitor):
    monitor.close()
    monitor.close()
    for call in (lambda: monitor.poll(0), lambda: monitor.update_eyelids(1, 1, 0), monitor.reset):
        with pytest.raises(ValueError, match="closed"):
            call()


def test_latency_stands_beside_the_papers_budgets(monitor):
    play_people(monitor, *STORY)
    latency = monitor.latency
    assert [m.budget_ms for m in (latency.eye_image, latency.eyelids, latency["drowsiness"])] == [
        12,
        1.2,
        2.5,
    ]
    assert all(0 < m.p50_ms <= m.p99_ms <= m.max_ms for m in latency.values())


@pytest.mark.parametrize(
    "option",
    [
        {"model": "nowhere"},
        {"backend": "gpu"},
        {"pixel_format": "png"},
        {"rotation": 45},
        {"bit_depth": 32},
        {"settings": {}},
        {"calibration": 3},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises((ValueError, TypeError), match=next(iter(option))):
        Monitor(**option)


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("tracker.onnx", lambda content: content[:1000], "tracker.onnx is damaged"),
        (
            "eyelids.onnx",
            lambda content: content[:9000] + b"\xff" * 4 + content[9004:],
            "eyelids.onnx is damaged",
        ),
        ("finder.json", lambda content: content[:20], "finder.json is damaged"),
        (
            "drowsiness.json",
            lambda content: content.replace(b'version": 1', b'version": 2'),
            "upgrade",
        ),
        ("drowsiness_head.onnx", None, "cannot read"),
    ],
)
def test_damaged_weights_are_refused(tmp_path, file, damage, cause):
    path = shutil.copytree(model_folder.locate("default"), tmp_path / "model") / file
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(ModelError, match=cause):
        Monitor(model=path.parent)


def test_the_default_weights_fit_in_3_mb():
    assert sum(path.stat().st_size for path in model_folder.locate("default").iterdir()) <= 3e6


def test_a_monitor_loads_nothing_heavy():
    script = (
        "import sys, numpy, edgedrowsy;"
        "edgedrowsy.Monitor().update(numpy.zeros((99, 99), 'u1'), 0);"
        "print(*{'torch', 'av', 'cv2', 'rich', 'pandas', 'onnx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_a_group_gives_each_camera_what_a_monitor_would():
    options = {"pixel_format": ["gray", "nv12", "bgr"], "rotation": [0, 0, 180]}
    group = MonitorGroup(3, **options, driver_region=(0, 0, 1, 1))
    singles = [Monitor(pixel_format=f, rotation=r) for f, r in zip(*options.values(), strict=True)]
    for index, (image, time) in enumerate(film((10.2, [DRIVER]), *STORY, rate=15)):
        images = [
            image,
            None if index % 5 == 0 else encode(image, "nv12"),
            encode(image[::-1, ::-1], "bgr"),
        ]
        moments, speeds = [time, time + 100, 1.5 * time], [None, 50, 0]
        if index == 20:
            group.reset(2)
            singles[2].reset()
        states = group.update(images, moments, speeds_kmh=speeds)
        for state, single, *frame, speed in zip(
            states, singles, images, moments, speeds, strict=True
        ):
            wanted = single.update(*frame, speed_kmh=speed)
            assert (state.status, state.alerts, state.level) == (
                wanted.status,
                wanted.alerts,
                wanted.level,
            )
            assert state.eyelids == pytest.approx(wanted.eyelids, abs=1e-3)
            assert state.probabilities == pytest.approx(wanted.probabilities, abs=1e-4)


def test_one_bad_frame_leaves_the_whole_group_as_it_was():
    group, image = MonitorGroup(2), Cabin().film(DRIVER)
    with pytest.raises(TypeError):
        group.update([Cabin().film(), image.astype(float)], [0, 0])
    with pytest.raises(ValueError, match="1 items for 2 cameras"):
        group.update([image], [0, 0])
    assert [state.status for state in group.update([image, image], [0, 0])] == ["tracking"] * 2


def assert_sound(state):
    json.dumps(state.to_dict(), allow_nan=False)
    shares = state.coverage, state.perclos, state.openness or 0, *(state.probabilities or ())
    assert all(0 <= share <= 1 for share in shares)
    assert all(event.start <= event.end for event in state.events)


ANY_TIME = st.floats(allow_nan=False, allow_infinity=False)
STEPS = st.one_of(st.floats(0, 0.3), st.floats(-100, 100))


@given(st.lists(st.tuples(st.integers(0, 2**32), STEPS, st.none() | ANY_TIME), max_size=12))
def test_random_frames_never_break_it(frames):
    monitor, time, face = Monitor(), 0.0, Cabin().film(DRIVER)
    for seed, step, jump in frames:
        rng, time = np.random.default_rng(seed), time + step if jump is None else jump
        noise = rng.integers(0, 256, rng.integers(64, 250, 2), np.uint8)
        image = (face, face[:, rng.integers(200) :], noise, noise * 0 + noise[0, 0])[
            rng.integers(4)
        ]
        image = (image, image.astype(np.uint16) * 257, encode(image, "bgra"))[rng.integers(3)]
        image = image[:: rng.choice([1, 1, 2, -1]), :: rng.choice([1, 1, 2, -1])]
        assert_sound(monitor.update(image if rng.random() < 0.9 else None, time))


LIDS = st.none() | st.floats(-1, 8) | st.floats(allow_infinity=False)


@given(st.lists(st.tuples(LIDS, LIDS, STEPS, st.integers(1, 120)), max_size=20))
def test_random_eyelids_never_break_it(spells):
    monitor, time = Monitor(), 0.0
    for right, left, step, frames in spells:
        for _ in range(frames if abs(step) < 1 else 1):
            assert_sound(monitor.update_eyelids(right, left, time := time + step))
    restored = Monitor(calibration=monitor.calibration.to_dict())
    assert_sound(restored.update_eyelids(4, 4, 0))
