"""Pixels in every layout, against the drawn driver's exact ground truth."""

import numpy as np
import pytest
from helpers import DRIVER, encode, film, play_people

from edgedrowsy import Monitor
from edgedrowsy.camera.frames import PIXEL_FORMATS
from edgedrowsy.synthetic.cabin import Cabin, Person

IMAGE = Cabin().film(DRIVER._replace(eyelids=(4.6, 0.0), roll=10))


def assert_same_driver(state, turns=0):
    wanted = Monitor().update(IMAGE, 0)
    eyes, (height, width) = np.array(wanted.face.eyes), IMAGE.shape
    for _ in range(turns):
        eyes, height, width = np.c_[eyes[:, 1], width - eyes[:, 0]], width, height
    np.testing.assert_allclose(state.face.eyes, eyes, atol=0.6)
    assert state.eyelids == pytest.approx(wanted.eyelids, abs=0.2)
    assert state.face.roll == pytest.approx(wanted.face.roll, abs=1.5)
    x, y, w, h = state.face.box
    assert all(x < eye_x < x + w and y < eye_y < y + h for eye_x, eye_y in state.face.eyes)
    assert (w > h) == bool(turns % 2)


@pytest.mark.parametrize("pixel_format", PIXEL_FORMATS)
@pytest.mark.parametrize("turns", range(4))
def test_every_format_and_rotation(pixel_format, turns):
    monitor = Monitor(pixel_format=pixel_format, rotation=90 * turns)
    assert_same_driver(monitor.update(encode(np.rot90(IMAGE, turns), pixel_format), 0), turns)


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
@pytest.mark.parametrize("told", [True, False])
def test_16_bit_grey(bits, told):
    image = IMAGE.astype(np.uint16) << (bits - 8)
    assert_same_driver(Monitor(bit_depth=bits if told else None).update(image, 0))


@pytest.mark.parametrize(
    "view",
    [
        np.asfortranarray(IMAGE),
        np.pad(IMAGE, 13)[13:-13, 13:-13],
        IMAGE[::-1, ::-1].copy()[::-1, ::-1],
        IMAGE[:, :, None],
        encode(IMAGE, "rgb")[:, :, ::-1],
        encode(IMAGE, "bgra"),
        np.broadcast_to(IMAGE[:, :, None], (*IMAGE.shape, 3)),
    ],
    ids=["columns first", "padded", "reversed", "one channel", "rgb reversed", "bgra", "read-only"],
)
def test_any_strides(monitor, view):
    assert_same_driver(monitor.update(view, 0))


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (IMAGE.astype(np.float32), "uint8"),
        (IMAGE.astype(">u2"), "uint8"),
        (encode(IMAGE, "bgr").astype(np.uint16), "uint8"),
        (IMAGE.tolist(), "numpy array"),
        (IMAGE.ravel(), "shape"),
        (encode(IMAGE, "yuyv"), "pixel_format"),
        (np.zeros((3, 240, 320), np.uint8), "shape"),
        (np.zeros((0, 0), np.uint8), "32 to 8192"),
        (np.broadcast_to(np.uint8(0), (9000, 9000)), "32 to 8192"),
        (np.zeros((32, 4000), np.uint8), "8 times"),
    ],
)
def test_a_bad_frame_is_refused_and_the_next_works(monitor, image, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        monitor.update(image, 0)
    assert_same_driver(monitor.update(IMAGE, 0))


def test_a_planar_frame_needs_its_chroma_rows():
    with pytest.raises(ValueError, match=r"h \* 3 / 2"):
        Monitor(pixel_format="nv12").update(IMAGE[:200], 0)


@pytest.mark.parametrize(
    ("person", "size"),
    [
        (Person(90, 60, 24), (176, 144)),
        (Person(1500, 300, 80), (1920, 1080)),
        (Person(1900, 900, 650), (3840, 2160)),
        (Person(160, 100, 48, roll=-30), (320, 240)),
        (Person(36, 100, 48), (320, 240)),
        (Person(160, 25, 48), (320, 240)),
    ],
    ids=["tiny", "far", "4K close", "rolled", "at the side", "at the top"],
)
def test_the_drawn_driver_is_measured_from_the_first_frame(monitor, person, size):
    state = monitor.update(Cabin(*size).film(person), 0)
    assert (
        np.linalg.norm(np.subtract(state.face.eyes, person.eyes), axis=1).max() < 0.06 * person.span
    )
    assert state.eyelids == pytest.approx(person.eyelids, abs=0.9)
    assert state.face.roll == pytest.approx(person.roll, abs=5)


def test_eyelids_are_right_then_left(monitor):
    right, left = monitor.update(IMAGE, 0).eyelids
    assert (right, left) == pytest.approx((4.6, 0), abs=0.7)


def test_an_eye_outside_the_frame_is_unseen(monitor):
    story = [(1 / 30, [DRIVER._replace(x=x)]) for x in range(100, 14, -3)]
    right, left = play_people(monitor, *story)[-1].eyelids
    assert right is None
    assert left == pytest.approx(4.6, abs=1)


def test_a_change_of_resolution(monitor):
    play_people(monitor, (1, [DRIVER]))
    bigger = Person(480, 300, 144)
    state = monitor.update(*next(film((1, [bigger]), start=1, size=(960, 720))))
    np.testing.assert_allclose(state.face.eyes, bigger.eyes, atol=6)
