"""The C library, through programs built as a user builds them."""

import json
import os
import signal
import struct
import subprocess
import sys

import numpy as np
import psutil
import pytest
from c_hosts import CLIENT, INCLUDE, NATIVE, STRICT, build, sdk, two_poses
from helpers import DRIVER, asleep, encode, film, wait_for
from needs import ROOT, program

import edgedrowsy
from edgedrowsy import Monitor, open_video
from edgedrowsy.io.finding import VIDEOS
from edgedrowsy.state import in_order

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the C library is for Linux")
FORMATS = ["gray", "gray16", "nv12", "i420", "yuyv", "uyvy", "bgr", "rgb", "bgra", "rgba"]


@pytest.fixture(scope="module")
def player(tmp_path_factory):
    output = tmp_path_factory.mktemp("c") / "play"
    return build(NATIVE / "play.c", output, ["-pedantic", *sdk("--cflags", "--libs")])


@pytest.fixture(scope="module", params=["address,undefined", "thread"])
def host(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    flags = [f"-fsanitize={request.param}", "-fno-sanitize-recover=all", f"-I{INCLUDE}"]
    python = f"-DED_PYTHON={json.dumps(sys.executable)}"
    objects = [build(c, folder / f"{c.stem}.o", [*flags, python, "-c"]) for c in CLIENT]
    # The thread sanitizer of GCC 12 cannot live with the wider address randomness of new kernels.
    steady = [program("setarch"), "-R"] * (request.param == "thread")
    return [*steady, build(NATIVE / "host.cpp", folder / "host", [*flags, *objects])]


def plain(state):
    face, nothing = state.face, [None] * 4
    return {
        "plain": [state.time, state.openness, state.coverage, state.perclos, state.distraction],
        "angles": [*(face[2:] if face else nothing[:3]), *(state.gaze or nothing[:2])],
        "eyelids": list(state.eyelids),
        "probabilities": list(state.probabilities or nothing),
        "box": list(face.box if face else nothing),
        "right": list(face.eyes[0] if face else nothing[:2]),
        "left": list(face.eyes[1] if face else nothing[:2]),
        **{n: in_order(getattr(state, n)) for n in ("alerts", "raised", "cleared", "muted")},
        "events": list(map(list, state.events)),
        "reasons": [list(state.reasons[alert]) for alert in in_order(state.alerts)],
        "names": [state.status, state.eye_state],
        "whole": [*(-1 if v is None else v for v in (state.level, state.facing_road)), bool(face)],
    }


def assert_as_python(player, frames, arguments, folder, pad=0, **options):
    wanted, monitor = [], Monitor(**options)
    with (folder / "states").open("w+") as shown:
        command = [player, *map(str, arguments)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=shown, cwd=folder) as run:
            for image, time in frames:
                wanted.append(plain(monitor.update(image, time)))
                rows = np.ascontiguousarray(image).view(np.uint8).reshape(len(image), -1)
                run.stdin.write(struct.pack("d", time) + np.pad(rows, [(0, 0), (0, pad)]).tobytes())
        shown.seek(0)
        assert run.returncode == 0
        assert list(map(json.loads, shown)) == wanted
    return wanted


def test_every_clip_gives_pythons_states(data, player, tmp_path):
    paths = [path for path in (data / "clips").iterdir() if path.suffix in VIDEOS]
    for path in paths:
        with open_video(path) as video:
            height, width = next(iter(video)).image.shape
        with open_video(path) as video:
            assert_as_python(player, video, [0, width, height], tmp_path)
    assert len(paths) == 14


@pytest.mark.parametrize("name", FORMATS)
def test_every_pixel_format_padded_and_borrowed_or_copied(player, name, tmp_path):
    (tmp_path / "edgedrowsy.py").write_text("raise SystemExit")  # The host's folder is not ours.
    frames = [
        (image.astype(np.uint16) * 4 if name == "gray16" else encode(image, name), time)
        for image, time in film((0.3, []), (0.6, [DRIVER]), (1.3, [asleep(DRIVER)]), rate=10)
    ]
    number, first = FORMATS.index(name), frames[0][0]
    layout = [number, 320, 240, first[0].nbytes + 6, len(first), *["borrow"] * (number % 2)]
    states = assert_as_python(
        player, frames, layout, tmp_path, 6, pixel_format=name.removesuffix("16")
    )
    assert states[-1]["alerts"] == ["microsleep"]


@pytest.mark.parametrize("scene", ["kills", "threads", "calls", "careless"])
def test_a_host_under_strain_and_a_sanitizer(host, scene):
    done = subprocess.run([*host, scene], input=two_poses(), capture_output=True, timeout=300)
    assert (done.returncode, done.stderr.decode()) == (0, "")


@pytest.mark.parametrize("child_hangs", [False, True])
def test_a_killed_host_leaves_nothing_behind(host, child_hangs):
    before = os.listdir("/dev/shm")
    with subprocess.Popen([*host, "lingers"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdin.write(two_poses())
        run.stdin.flush()
        child = psutil.Process(int(run.stdout.readline()))
        assert [c.laddr for c in child.net_connections("all")] == [""]  # A channel with no name.
        assert {os.stat(f"/proc/{child.pid}/fd/{fd}").st_mode & 0o77 for fd in (4, 5)} == {0}
        if child_hangs:
            child.send_signal(signal.SIGSTOP)
        run.kill()
    wait_for(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    assert not [name for name in os.listdir("/dev/shm") if name not in before and "drowsy" in name]


def test_it_needs_only_libc_and_shows_only_its_own_names():
    library = INCLUDE.parent / "lib" / "libedgedrowsy.so"
    listing = subprocess.check_output([program("readelf"), "-d", library], text=True)
    needed = {line.split("[")[1].split(".")[0] for line in listing.splitlines() if "NEEDED" in line}
    assert needed <= {"libc", "libdl", "libpthread"}
    names = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True).split()
    header = (INCLUDE / "edgedrowsy.h").read_text()
    assert [name for name in names if f"{name}(" not in header and name[0] != "_"] == []


def test_it_cross_compiles_for_aarch64(tmp_path):
    compiler = [program("aarch64-linux-gnu-gcc"), "-std=c99", "-O2", *STRICT, f"-I{INCLUDE}"]
    python = f"-DED_PYTHON={json.dumps(sys.executable)}"
    subprocess.run(
        [*compiler, python, "-shared", "-fPIC", *CLIENT, "-o", tmp_path / "libedgedrowsy.so"],
        check=True,
    )
    subprocess.run(
        [*compiler, NATIVE / "play.c", f"-L{tmp_path}", "-ledgedrowsy", "-o", tmp_path / "play"],
        check=True,
    )
    assert (tmp_path / "play").read_bytes()[18] == 183  # ELF's number for AArch64.


@pytest.mark.parametrize("way", ["cmake", "pkg-config"])
def test_the_capture_example(way, tmp_path):
    if way == "cmake":
        where = f"-Dedgedrowsy_DIR={sdk('--cmake-dir')[0]}"
        subprocess.run(
            [program("cmake"), "-S", ROOT / "examples", "-B", tmp_path, where], check=True
        )
        subprocess.run(["cmake", "--build", tmp_path], check=True)
    else:
        asked = [
            program("pkg-config"),
            "--cflags",
            "--libs",
            f"edgedrowsy = {edgedrowsy.__version__}",
        ]
        flags = subprocess.check_output(asked, env={"PKG_CONFIG_PATH": sdk("--pkgconfig-dir")[0]})
        build(ROOT / "examples" / "capture.cpp", tmp_path / "capture", flags.split())
    (tmp_path / "truck.toml").write_text('microsleep_s = 0.5\ndriver = "7"\nevidence = "clips"\n')
    frames = b"".join(image.tobytes() for image, _ in film((1, [asleep(DRIVER)])))
    command = [tmp_path / "capture", "320", "240", "30", "truck.toml"]
    assert (
        subprocess.check_output(command, input=frames, cwd=tmp_path)
        == b"0.50 microsleep: eyes_shut\n"
    )
    (incident,) = tmp_path.glob("clips/*/incident.json")
    assert json.loads(incident.read_text())["alerts"][0]["driver"] == "7"
    (tmp_path / "truck.toml").write_text("rotation = 45\n")
    refused = subprocess.run(command, input=b"", cwd=tmp_path, capture_output=True)
    assert refused.returncode == 1
    assert refused.stderr.startswith(b"capture: argument --rotation: invalid choice")
