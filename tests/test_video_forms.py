"""Recordings as dash cameras, recorders and editors really write them."""

import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from helpers import DRIVER, asleep, events, film, write_video

from edgedrowsy import Monitor, VideoError, open_video
from edgedrowsy.cli import main
from edgedrowsy.io.finding import VIDEOS
from edgedrowsy.synthetic.cabin import Cabin

STORY = (1, [DRIVER]), (1.4, [asleep(DRIVER)]), (0.8, [DRIVER])
IMAGES = [image for image, _ in film(*STORY, rate=10)]
NO_TIMING = {"x265-params": "log-level=none:vui-timing-info=0"}


def write(path, *tracks, codec="libx264", form=None, rate=10, options=None, aspect=None, sound_s=0):
    with av.open(str(path), "w", format=form) as container:
        pixels = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        streams = [container.add_stream(codec, rate, options, pix_fmt=pixels) for _ in tracks]
        sound = container.add_stream("aac", 8000, layout="mono") if sound_s else None
        for stream, images in zip(streams, tracks, strict=True):
            encoder = stream.codec_context
            (encoder.height, encoder.width), encoder.bit_rate = images[0].shape, 1_000_000
            if aspect:
                encoder.sample_aspect_ratio = aspect
        for images in zip(*tracks, strict=True):
            for stream, image in zip(streams, images, strict=True):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "gray")
                container.mux(stream.encode(frame))
        for stream in streams:
            container.mux(stream.encode())
        if sound:
            silence = av.AudioFrame.from_ndarray(
                np.zeros((1, 8000 * sound_s), "f4"), "fltp", "mono"
            )
            silence.rate, silence.pts = 8000, 0
            container.mux([*sound.encode(silence), *sound.encode()])
    return path


def assert_story(source, **options):
    with Monitor() as monitor, open_video(source, **options) as video:
        states = [monitor.update(*frame) for frame in video]
    assert events(states, "closure") == [pytest.approx(("closure", 0.95, 2.35), abs=0.08)]
    assert states[0].eyelids == pytest.approx(DRIVER.eyelids, abs=1)
    assert video.warning is None
    return video


@pytest.mark.parametrize(
    ("size", "aspect"), [((160, 240), Fraction(2)), ((320, 160), Fraction(2, 3))]
)
def test_pixels_that_are_not_square(tmp_path, size, aspect):
    squeezed = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in IMAGES]
    assert_story(path := write(tmp_path / "a.mp4", squeezed, aspect=aspect))
    with open_video(path) as video:
        assert next(iter(video)).image.shape == (240, 320)


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("across", [1, -1])
@pytest.mark.parametrize("down", [1, -1])
def test_every_turn_and_mirror_of_the_display_matrix(tmp_path, swap, across, down):
    stored = IMAGES[0][::down, ::across]
    path = write(tmp_path / "a.mp4", [stored.T if swap else stored] * 2)
    a, b, c, d = (0, down, across, 0) if swap else (across, 0, 0, down)
    content = bytearray(path.read_bytes())
    at = content.rindex(b"tkhd") + 44
    content[at : at + 36] = struct.pack(
        ">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30
    )
    path.write_bytes(content)
    with open_video(path) as video:
        assert np.corrcoef(next(iter(video)).image.ravel(), IMAGES[0].ravel())[0, 1] > 0.99


ROAD = [Cabin().film()] * len(IMAGES)


@pytest.mark.parametrize("cabin", [0, 1])
def test_the_track_with_the_driver_is_found_and_named(tmp_path, cabin, capsys):
    path = write(tmp_path / "a.mp4", *[IMAGES, ROAD][:: 1 - 2 * cabin])
    assert assert_story(path).note.startswith(f"track {cabin}")
    assert main(["run", str(path), "--track", str(1 - cabin)]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert f"track {1 - cabin}" in shown
    assert "no_face 100%" in shown


@pytest.mark.parametrize(("track", "cause"), [(None, "--track 0 to 1"), (2, "no track 2")])
def test_a_track_that_cannot_be_told(tmp_path, track, cause):
    with pytest.raises(VideoError, match=cause):
        open_video(write(tmp_path / "a.mp4", ROAD, ROAD), track=track)


@pytest.mark.parametrize(
    ("name", "codec", "form", "options"),
    [
        ("a.mjpeg", "mjpeg", "mjpeg", None),
        ("a.mjpg", "mjpeg", "mpjpeg", None),
        ("a.265", "libx265", "hevc", NO_TIMING),
    ],
)
def test_a_rate_that_is_stated_nowhere_is_never_guessed(tmp_path, name, codec, form, options):
    path = write(tmp_path / name, IMAGES, codec=codec, form=form, options=options)
    with pytest.raises(VideoError, match="--fps"):
        open_video(path)
    assert_story(path, fps=10)


@pytest.mark.parametrize(
    ("name", "codec", "form"),
    [
        ("a.264", "libx264", "h264"),
        ("a.265", "libx265", "hevc"),
        ("a.dav", "libx264", "h264"),
        ("a.m2t", "libx264", "mpegts"),
        ("a.3g2", "libx264", "3g2"),
    ],
)
def test_a_recorders_endings_keep_their_own_rate(tmp_path, name, codec, form):
    path = write(tmp_path / name, IMAGES, codec=codec, form=form)
    assert path.suffix in VIDEOS
    assert_story(path, fps=25)


def test_dahuas_own_container(tmp_path):
    with av.open(write(tmp_path / "a.h264", IMAGES, options={"bf": "0"})) as bare:
        packets = [(bytes(p), p.is_keyframe) for p in bare.demux() if p.size]
    with (path := tmp_path / "a.dav").open("wb") as file:
        for number, (payload, key) in enumerate(packets):
            extra, size = bytes([0x80, 0, 40, 30, 0x81, 0, 2, 10]), len(payload) + 40
            date = 27 << 26 | 1 << 22 | 2 << 17 | number // 10
            head = 0xFD if key else 0xFC, 0, 0, 0, number, size, date, 100 * number, len(extra), 0
            file.write(b"DHAV" + struct.pack("<4B3IH2B", *head) + extra + payload)
            file.write(b"dhav" + struct.pack("<I", size))
    assert_story(path)


def test_mxf(tmp_path):
    images = [image for image, _ in film((0.94, [DRIVER]), *STORY[1:], rate=25)]
    assert_story(write(tmp_path / "a.mxf", images, codec="mpeg2video", rate=25))


@pytest.mark.parametrize("ending", ["mkv", "mp4"])
def test_sound_that_outlasts_the_picture(tmp_path, ending):
    assert_story(write(tmp_path / f"a.{ending}", IMAGES, sound_s=8))


def test_a_lossless_trim_is_not_incomplete(tmp_path):
    whole = write(tmp_path / "whole.mp4", IMAGES[:1] * 30 + IMAGES)
    with av.open(whole) as source, av.open(tmp_path / "a.mp4", "w") as target:
        copy = target.add_stream_from_template(stream := source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux(stream)):
            cut = int(3 / stream.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts - cut, packet.dts - cut, copy
            target.mux(packet)
    assert_story(tmp_path / "a.mp4")


@pytest.mark.parametrize("form", ["f_{:05}.png", "{}.JPG", "cam2-{}_ir.bmp"])
def test_numbered_pictures(tmp_path, form):
    for number, image in enumerate(IMAGES):
        if number != 3:
            cv2.imwrite(str(tmp_path / form.format(990 + 2 * number)), image)
    for source in tmp_path, tmp_path / form.replace("{:05}", "%05d").replace("{}", "%d"):
        assert_story(source, fps=10)
        with pytest.raises(VideoError, match="--fps"):
            open_video(source)


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_grey_in_a_file(tmp_path, bits):
    for number, image in enumerate(IMAGES):
        cv2.imwrite(str(tmp_path / f"{number}.png"), image.astype(np.uint16) << bits - 8)
    assert_story(tmp_path, fps=10)


def test_a_file_url_with_spaces(tmp_path):
    assert_story(write_video(tmp_path / "my drive.mp4", film(*STORY, rate=10)).as_uri())
