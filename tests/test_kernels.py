import os
import subprocess

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from needs import ROOT, program

from edgedrowsy import _native
from edgedrowsy.lab.training.pooling import PAPER_WINDOWS, pool
from edgedrowsy.runtime.netspec import crop_affine

SOURCES = [ROOT / "tests/native/kernels_test.cpp", *sorted(ROOT.glob("csrc/cpu/*.cpp"))]
FLAGS = [
    "-std=c++17",
    "-fopenmp-simd",
    "-fno-trapping-math",
    "-Wno-psabi",
    "-Wall",
    "-Wextra",
    "-Werror",
]


def build_and_run(tmp_path, compiler, flags, launcher=()):
    binary = tmp_path / "kernels_test"
    subprocess.run([compiler, *FLAGS, *flags, f"-I{ROOT}/csrc", *SOURCES, "-o", binary], check=True)
    result = subprocess.run([*launcher, binary], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.startswith("ok")


@pytest.mark.parametrize(
    "flags",
    [
        ["-O3"],
        ["-O1", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"],
    ],
    ids=["optimised", "sanitized"],
)
def test_kernels_match_their_references(tmp_path, flags):
    build_and_run(tmp_path, program(os.environ.get("CXX", "c++")), flags)


def test_kernels_on_aarch64(tmp_path):
    build_and_run(
        tmp_path, program("aarch64-linux-gnu-g++"), ["-O3", "-static"], [program("qemu-aarch64")]
    )


def warp(image, affine, pixels, level=0.0):
    crops = np.empty((1, 1, pixels, pixels), np.float32)
    _native.warp(image, affine, crops, 0, level)
    return crops[0, 0]


@given(st.integers(1, 33), st.floats(-3.2, 3.2), st.floats(0.2, 1.5))
def test_warp_is_opencvs_when_it_does_not_shrink(pixels, roll, scale):
    image = cv2.blur(np.random.default_rng(0).integers(0, 256, (101, 97, 3), np.uint8), (3, 3))
    affine = crop_affine(48.3, 50.6, scale * pixels, scale * pixels, roll, pixels)
    matrix = np.reshape(affine, (2, 3))
    matrix[:, 2] += 0.5 * matrix[:, :2].sum(axis=1) - 0.5
    gray = cv2.cvtColor(image.astype(np.float32), cv2.COLOR_BGR2GRAY)
    wanted = cv2.warpAffine(
        gray, matrix, (pixels, pixels), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    np.testing.assert_allclose(warp(image, affine, pixels), wanted, atol=1.5)


@pytest.mark.parametrize("shrink", [2, 4, 6, 8, 12])
def test_warp_averages_fine_stripes_away(shrink):
    stripes = np.indices((400, 400))[0].astype(np.uint8) % 2 * 255
    for image in (stripes, stripes.T):
        crop = warp(image, crop_affine(200, 200, 16 * shrink, 16 * shrink, 0.3, 16), 16)
        np.testing.assert_allclose(crop, 127.5, atol=1)


def test_normalised_crop_is_zero_outside_and_ignores_gain():
    image = np.random.default_rng(0).integers(0, 256, (40, 40), np.uint8)
    affine = crop_affine(0, 20, 32, 32, 0, 32)
    crop = warp(image, affine, 32, 1.0)
    assert not crop[:, :16].any()
    assert crop[:, 16:].std() == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(
        warp(image.astype(np.uint16) * 16, affine, 32, 16.0), crop, atol=1e-4
    )


def test_ring_pool_is_the_torch_pool():
    rng = np.random.default_rng(0)
    features, weights = rng.random((1500, 7), np.float32), rng.choice([0, 0.5, 1], 1500)
    ring, out = _native.RingPools(2, 7, PAPER_WINDOWS), np.empty((1500, 4, 8), np.float32)
    for step, weight in enumerate(weights):
        ring.push([(1, int(weight == 0), weight)], features[step:])
        ring.read([1], out[step:])
    wanted = pool(torch.tensor(features), torch.tensor(weights), PAPER_WINDOWS, torch.arange(1500))
    np.testing.assert_allclose(out, wanted, rtol=1e-5, atol=1e-5)


def test_bindings_refuse_what_would_be_unsafe():
    image, crops = np.zeros((9, 9), np.uint8), np.zeros((1, 1, 4, 4), np.float32)
    ring, identity = _native.RingPools(1, 3, [(5, 0)]), (1, 0, 0, 0, 1, 0)
    for call in (
        lambda: _native.warp(image[:0], identity, crops, 0, 1.0),
        lambda: _native.warp(image.astype(">u2"), identity, crops, 0, 1.0),
        lambda: _native.warp(image, identity, crops, 1, 1.0),
        lambda: _native.warp(image, identity, crops[..., ::2], 0, 1.0),
        lambda: _native.RingPools(1, 3, [(0, 0)]),
        lambda: ring.push([(0, 0, 1.0)], np.zeros((1, 2), np.float32)),
        lambda: ring.push([(0, 0, np.nan)], np.zeros((1, 3), np.float32)),
        lambda: ring.push([(1, 0, 1.0)], np.zeros((1, 3), np.float32)),
        lambda: ring.read([0], np.zeros((1, 1, 3), np.float32)),
    ):
        with pytest.raises((ValueError, TypeError, IndexError)):
            call()
