"""The GPU's modules beside their budgets, and its kernels beside the same work in torch."""

import pytest
import torch
from footage import RATE, convert
from race import race
from torch.nn import functional

from edgedrowsy import BackendError, MonitorGroup
from edgedrowsy.cli import build_engine
from edgedrowsy.lab.training.drowsiness_net import FEATURES, LONG_CONTEXT
from edgedrowsy.lab.training.pooling import age_weights
from edgedrowsy.runtime.backends.tensorrt import system
from edgedrowsy.runtime.netspec import crop_affine


def need(find):
    try:
        return find()
    except BackendError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def kernels():
    with need(lambda: system.find_gpu(0)):
        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA build of torch")
        yield need(system.find_kernels)


@pytest.fixture(scope="module")
def engines(kernels, tmp_path_factory):
    need(system.find_tensorrt)
    folder = tmp_path_factory.mktemp("engines")
    assert (
        build_engine.main(["--output", str(folder), "--model", "default", "--profile", "server"])
        == 0
    )
    return folder


@pytest.mark.parametrize("cameras", [1, 256])
@pytest.mark.parametrize("where", ["host", "device"])
def test_tensorrt_modules(benchmark, report, engines, driver_frames, where, cameras):
    frames = [convert(frame, "gray") for frame in driver_frames]
    if where == "device":
        frames = [torch.from_numpy(frame).cuda() for frame in frames]
    group = MonitorGroup(cameras, backend="tensorrt", engines=engines)

    def update(index):
        group.update(
            [frames[(index + 2 * c) % len(frames)] for c in range(cameras)],
            [index / RATE] * cameras,
        )

    name = f"tensorrt, {cameras} {where} frames"
    report.add(name, race(benchmark, {"update": update}, rounds=3, calls=100))
    report.latency(name, group)


@pytest.mark.parametrize("cameras", [1, 256])
def test_cuda_warp_against_torch(benchmark, report, kernels, cameras):
    """Two eyes a camera. torch converts only what it reads, samples finely and averages."""
    frames = torch.randint(256, (cameras, 480, 640), dtype=torch.uint8, device="cuda")
    planes = [kernels.Plane(frame.data_ptr(), (480, 640), (640, 1), 1) for frame in frames]
    stream, crops, warper = (
        kernels.Stream(),
        kernels.Buffer(2 * cameras * 32 * 32),
        kernels.Warper(2 * cameras, 32, 32),
    )
    affine, theta = (
        crop_affine(320, 240, 64, 64, 0.1, 32),
        torch.eye(2, 3).repeat(2 * cameras, 1, 1),
    )

    def ours(_):
        for slot in range(2 * cameras):
            warper.add(planes[slot // 2], affine, slot, 1.0)
        warper.run(crops, stream)
        stream.synchronize()

    def in_torch(_):
        regions = (
            frames[:, 204:276, 248:392]
            .unflatten(2, (2, 72))
            .transpose(1, 2)
            .reshape(-1, 1, 72, 72)
            .float()
        )
        grid = functional.affine_grid(theta.cuda(), (2 * cameras, 1, 64, 64), align_corners=False)
        functional.instance_norm(
            functional.avg_pool2d(functional.grid_sample(regions, grid, align_corners=False), 2)
        )
        torch.cuda.synchronize()

    compare(benchmark, report, f"CUDA warp, {cameras} cameras", ours, in_torch)


@pytest.mark.parametrize("cameras", [1, 256])
def test_cuda_pool_against_torch(benchmark, report, kernels, cameras):
    stream, length, width = kernels.Stream(), max(LONG_CONTEXT)[0], FEATURES + 1
    pools, pitch = (
        kernels.RingPools(cameras, FEATURES, LONG_CONTEXT, stream),
        len(LONG_CONTEXT) * width,
    )
    features, means = kernels.Buffer(cameras * FEATURES), kernels.Buffer(cameras * pitch)
    steps, indices = [(camera, 0, 1.0) for camera in range(cameras)], list(range(cameras))
    ring, row = (
        torch.zeros(cameras, length, width, device="cuda"),
        torch.ones(cameras, width, device="cuda"),
    )
    weights = torch.stack(
        [age_weights(w, torch.arange(length).flip(0)) for w in LONG_CONTEXT]
    ).cuda()

    def ours(_):
        pools.push(steps, features, stream)
        pools.read(indices, means, pitch, stream)
        stream.synchronize()

    def in_torch(index):
        ring[:, index % length] = row
        sums = weights.roll(index + 1, 1) @ ring
        sums[..., :-1] /= sums[..., -1:].clamp(min=0.01)
        torch.cuda.synchronize()

    compare(benchmark, report, f"CUDA pool, {cameras} cameras", ours, in_torch)


def compare(benchmark, report, name, ours, in_torch):
    times = race(benchmark, {"ours": ours, "torch": in_torch}, rounds=10, calls=100)
    report.add(name, times)
    report.goal(f"torch / {name}", times["torch"]["p50_ms"] / times["ours"]["p50_ms"], at_least=3)
