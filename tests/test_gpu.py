"""The device pipeline against the CPU's. Each test runs on the test double, and on a GPU if any."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import gpu_rigs
import numpy as np
import onnx
import pytest
import torch
from helpers import DRIVER, asleep, encode, ever, film

from edgedrowsy import BackendError, Monitor, MonitorGroup, _native, voice
from edgedrowsy.camera.frames import PIXEL_FORMATS, FrameFormat
from edgedrowsy.cli import build_engine, main
from edgedrowsy.lab.training.pooling import PAPER_WINDOWS
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends.tensorrt import store
from edgedrowsy.runtime.backends.tensorrt.backend import TensorRtBackend
from edgedrowsy.runtime.backends.tensorrt.device_frame import DeviceFrame
from edgedrowsy.runtime.backends.tensorrt.runner import Crops
from edgedrowsy.synthetic.cabin import Cabin

STORY = list(film((0.5, [DRIVER]), (1.4, [asleep(DRIVER)]), (0.3, [DRIVER]), (0.2, []), rate=10))


@pytest.fixture(scope="module", params=["double", pytest.param("real", marks=pytest.mark.gpu)])
def any_rig(request, tmp_path_factory):
    return getattr(gpu_rigs, f"{request.param}_rig")(tmp_path_factory.mktemp("engines"))


@pytest.fixture
def rig(any_rig, monkeypatch):
    any_rig.install(monkeypatch)
    return any_rig


def on_gpu(rig, **options):
    return Monitor(backend="tensorrt", **{"engines": rig.engines, **options})


def assert_alike(state, wanted):
    assert (state.status, state.alerts, state.level) == (wanted.status, wanted.alerts, wanted.level)
    assert state.eyelids == pytest.approx(wanted.eyelids, abs=0.02)
    assert state.probabilities == pytest.approx(wanted.probabilities, abs=1e-3)


@pytest.mark.parametrize("name", [*PIXEL_FORMATS, "gray16"])
def test_the_warp_kernel_matches_the_cpus(rig, name):
    rng, pixel_format = np.random.default_rng(0), name.removesuffix("16")
    gray = rng.integers(0, 256, (74, 106), np.uint8)
    image = gray.astype(np.uint16) * 9 if name == "gray16" else encode(gray, name)
    wanted = np.empty((12, 1, 19, 19), np.float32)
    with rig.gpu:
        stream, buffer = rig.kernels.Stream(), rig.kernels.Buffer(wanted.size)
        crops = buffer.host.reshape(wanted.shape).view(Crops)
        crops.warper, kept = rig.kernels.Warper(12, 19, 19), []
        for slot in range(12):
            select = (lambda x: x, lambda x: x[:, 4:-6], lambda x: x[::-1, ::-1])[slot % 3]
            layout = FrameFormat(pixel_format, 90 * (slot % 4), None)
            place = (
                *rng.uniform(0, 74, 2),
                rng.choice((-1, 1)) * np.exp(rng.uniform(2, 5.5)),
                rng.normal(),
            )
            kept.append(rig.to_device(image, select))
            DeviceFrame(kept[-1], layout, rig.kernels, None).crop(crops, slot, *place)
            layout.read(select(image)).crop(wanted, slot, *place)
        stream.wait_for(rig.producer.handle)
        crops.warper.run(buffer, stream)
        buffer.download(wanted.size, stream)
        stream.synchronize()
    np.testing.assert_allclose(crops, wanted, atol=2e-3)


def test_the_warp_kernels_thumbnails_are_the_cpus_and_outlast_the_next(rig):
    backend, layout = TensorRtBackend("default", 1, 0, rig.engines), FrameFormat(None, 90, None)
    image = STORY[0][0]
    on_device = rig.to_device(image)  # A frame does not keep its memory alive.
    frame = backend.frame(on_device, layout)
    backend.glance([frame], 1)  # This waits for the upload.
    places = [(16, 100, 160, 60, 0.1), (24, 5, 5, 40, 0), (16, 120, 150, 90, -0.3)]
    found = [frame.thumbnail(*place) for place in places]
    for thumbnail, place in zip(found, places, strict=True):
        np.testing.assert_allclose(thumbnail, layout.read(image).thumbnail(*place), atol=2e-3)


@pytest.mark.parametrize("channels", [1, 12, 300])
def test_the_pool_kernels_match_the_cpus(rig, channels):
    rng, cpu = np.random.default_rng(0), _native.RingPools(3, channels, PAPER_WINDOWS)
    wanted = np.zeros((2, 4 * (channels + 1)), np.float32)
    with rig.gpu:
        stream, features, means = (
            rig.kernels.Stream(),
            rig.kernels.Buffer(2 * channels),
            rig.kernels.Buffer(wanted.size),
        )
        pools = rig.kernels.RingPools(3, channels, PAPER_WINDOWS, stream)
        for turn in range(300):
            cameras = rng.permutation(3)[:2].tolist()
            steps = [
                (c, 999 if turn == 100 else int(rng.choice([0, 0, 0, 30])), rng.choice([0, 0.5, 1]))
                for c in cameras
            ]
            features.host[:] = rng.random(2 * channels)
            features.upload(2 * channels, stream)
            pools.push(steps, features, stream)
            cpu.push(steps, features.host.reshape(2, -1))
            if turn % 10 == 0:
                pools.read(cameras, means, wanted.shape[1], stream)
                means.download(wanted.size, stream)
                cpu.read(cameras, wanted)
            stream.synchronize()
            np.testing.assert_allclose(means.host, wanted.ravel(), rtol=1e-5, atol=1e-6)


def test_a_captured_graph_reads_fresh_data_at_each_launch(rig):
    with rig.gpu:
        stream, buffer = rig.kernels.Stream(), rig.kernels.Buffer(4)
        stream.begin_capture()
        buffer.download(4, stream)
        graph = stream.end_capture()
        for value in (1, 2):
            buffer.host[:] = value
            buffer.upload(4, stream)
            stream.synchronize()
            buffer.host[:] = 0
            stream.launch(graph)
            stream.synchronize()
            assert buffer.host.tolist() == [value] * 4


@pytest.mark.parametrize("where", ["host", "device"])
def test_the_pipeline_gives_the_cpus_alerts(rig, where):
    gpu, cpu, states = on_gpu(rig, pixel_format="nv12"), Monitor(), []
    for image, time in STORY:
        nv12 = encode(image, "nv12")
        states.append(gpu.update(nv12 if where == "host" else rig.to_device(nv12), time))
        assert_alike(states[-1], cpu.update(image, time))
    assert ever(states) == {"microsleep"}


def test_a_frame_that_names_no_stream_waits_for_the_default_one(rig):
    image = rig.to_device(STORY[0][0])
    with rig.gpu:
        rig.producer.synchronize()  # Or the upload would outlive its memory.
    image.__cuda_array_interface__["stream"] = None  # As pycuda says, whatever is under way.
    assert DeviceFrame(image, FrameFormat(None, 0, None), rig.kernels, None).stream == 1


@pytest.mark.parametrize("closed", [True, False], ids=["closed", "dropped"])
def test_device_memory_is_freed_within_the_context(rig, monkeypatch, closed):
    story, kind, stream_class = [], type(rig.gpu), rig.kernels.Stream
    enter, leave = kind.__enter__, kind.__exit__
    monkeypatch.setattr(kind, "__enter__", lambda gpu: story.append(1) or enter(gpu))
    monkeypatch.setattr(kind, "__exit__", lambda gpu, *e: story.append(-1) or leave(gpu, *e))
    depths, noting = [], {"__del__": lambda _: depths.append(sum(story))}
    for name, made in ("Stream", stream_class), ("Buffer", rig.kernels.Buffer):
        monkeypatch.setattr(rig.kernels, name, type(name, (made,), noting))
    monitor = on_gpu(rig)
    for image, time in STORY[:5]:
        monitor.update(image, time)
    if closed:
        monitor.close()
    else:
        del monitor
    assert depths == [1] * 11


def test_an_old_driver_is_named(rig, monkeypatch):
    def refuse():
        raise RuntimeError("CUDA driver version is insufficient for CUDA runtime version")

    monkeypatch.setattr(rig.kernels, "Stream", refuse)
    with pytest.raises(BackendError, match=r"insufficient.*Update the NVIDIA driver"):
        on_gpu(rig)


def test_a_failed_capture_is_reported_and_only_costs_time(rig, monkeypatch, caplog):
    def refuse(_):
        raise RuntimeError("not permitted")

    monkeypatch.setattr(rig.kernels.Stream, "begin_capture", refuse)
    assert_alike(on_gpu(rig).update(*STORY[0]), Monitor().update(*STORY[0]))
    assert "cannot be captured" in caplog.text


def late_in_torch(image):
    source = torch.from_numpy(image).cuda()
    frame = torch.zeros_like(source)
    torch.cuda._sleep(50_000_000)
    return frame.copy_(source), source


def late_in_cupy(image):
    cupy = pytest.importorskip("cupy")
    source = cupy.asarray(image)
    frame = cupy.zeros_like(source)
    with torch.cuda.stream(torch.cuda.ExternalStream(cupy.cuda.get_current_stream().ptr)):
        torch.cuda._sleep(50_000_000)
    frame[...] = source
    return frame, source


@pytest.mark.gpu
@pytest.mark.parametrize("any_rig", ["real"], indirect=True)
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_a_frame_that_is_still_being_written_is_waited_for(rig, library):
    gpu, cpu = on_gpu(rig), Monitor()
    own = library == "cupy" and pytest.importorskip("cupy").cuda.Stream(non_blocking=True)
    with own or nullcontext():
        for image, time in STORY[:8]:
            frame, _source = (late_in_cupy if own else late_in_torch)(image)
            assert_alike(gpu.update(frame, time), cpu.update(image, time))


@pytest.mark.parametrize("model", ["default", "paper"])
def test_the_temporal_models_give_the_cpus_probabilities(rig, model):
    if not any(rig.engines.glob("paper_eyelids*")) and model == "paper":
        pytest.skip("not run: the torch runner knows only the default model")
    gpu, cpu = on_gpu(rig, model=model), Monitor(model=model)
    for frame in range(150):
        lids = None if 50 < frame < 60 else 0.1 if frame % 13 < 3 else 4.5
        state = gpu.update_eyelids(lids, lids, frame / 10)
        assert_alike(state, cpu.update_eyelids(lids, lids, frame / 10))
    assert state.probabilities


def test_a_group_mixes_host_device_and_missing_frames_on_any_thread(rig):
    n = gpu_rigs.CAMERAS
    gpu, cpu = MonitorGroup(n, backend="tensorrt", engines=rig.engines), MonitorGroup(n)
    for step in range(4):
        images = [
            None if (camera + step) % 7 == 3 else STORY[camera + step][0] for camera in range(n)
        ]
        mixed = [
            image if image is None or i % 2 else rig.to_device(image)
            for i, image in enumerate(images)
        ]
        with ThreadPoolExecutor(1) as thread:
            states = thread.submit(gpu.update, mixed, [step / 5] * n).result()
        for pair in zip(states, cpu.update(images, [step / 5] * n), strict=True):
            assert_alike(*pair)


def test_a_frozen_device_frame_is_a_fault(rig):
    monitor, image = on_gpu(rig), Cabin().film(DRIVER)
    frozen = rig.to_device(image)
    assert [monitor.update(frozen, t / 5).status for t in range(11)][-2:] == [
        "tracking",
        "camera_fault",
    ]
    image[1, 1] += 1
    assert monitor.update(rig.to_device(image), 2.2).status == "tracking"


def test_wrong_memory_is_refused(rig):
    image = Cabin().film(DRIVER)
    with pytest.raises(ValueError, match="not in the memory of GPU 0"):
        on_gpu(rig).update(gpu_rigs.DeviceArray(image, image, image.ctypes.data, None), 0)
    on_device = rig.to_device(image)
    rig.producer.synchronize()  # Nothing else will, and the upload must not outlive its memory.
    with pytest.raises(TypeError, match="need backend='tensorrt'"):
        Monitor().update(on_device, 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"onnx_sha256": "0"}, "is missing|is stale"),
        ({"tensorrt": "tensorrt 7.0"}, "built for tensorrt 7.0"),
        ({"platform": "linux-riscv64"}, "built for linux-riscv64"),
        ({"gpu_architecture": "sm_53"}, "built for sm_53"),
        ({"engine_sha256": "0"}, "cut or damaged"),
        ({"max_batch": 1}, "takes batches of 1"),
    ],
)
def test_an_engine_from_elsewhere_is_refused_with_the_command(rig, tmp_path, change, cause):
    manifest = shutil.copytree(rig.engines, tmp_path / "my engines") / "manifest.json"
    content = json.loads(manifest.read_text())
    content["engines"] = {file: record | change for file, record in content["engines"].items()}
    manifest.write_text(json.dumps(content))
    with pytest.raises(
        BackendError,
        match=f"({cause}).*edgedrowsy-build-engine --output '.*my engines' --model default",
    ):
        on_gpu(rig, engines=manifest.parent)


def test_an_inaccurate_engine_is_refused(rig, tmp_path):

    if not isinstance(rig.trt, gpu_rigs.TensorRtDouble):
        pytest.skip("only a stand-in engine can be edited")
    engines = store.EngineStore(shutil.copytree(rig.engines, tmp_path / "engines"))
    graph = model_folder.load(model_folder.locate("default"), "eyelids").graphs["eyelids"]
    model, file = onnx.load_from_string(graph), store.engine_file("eyelids", graph)
    bias = next(w for w in model.graph.initializer if list(w.dims) == [10])
    bias.raw_data = (onnx.numpy_helper.to_array(bias) + np.float32(0.05)).tobytes()
    wrong = model.SerializeToString()
    engines.save(file, wrong, engines.records()[file]._replace(engine_sha256=store.sha256(wrong)))
    with pytest.raises(BackendError, match="eyelids engine is refused: it is inaccurate"):
        on_gpu(rig, engines=engines.folder)


def test_the_doctor_examines_both_backends(rig, capsys, monkeypatch):
    monkeypatch.setattr("edgedrowsy.synthetic.drive.RATE", 10)
    assert main(["doctor", "--engines", str(rig.engines)]) == 0
    shown = capsys.readouterr().out
    assert "cpu: correct" in shown
    assert "tensorrt: correct" in shown


def test_the_voice_nets_match_the_cpu(rig, waveform_model, voice_splits):
    folder, recordings = str(waveform_model.folder_), voice_splits[1][:2]
    if not isinstance(rig.trt, gpu_rigs.TensorRtDouble):
        assert build_engine.main(["--output", str(rig.engines), "--model", folder]) == 0
    elif rig.gpu.name == "test double":
        gpu_rigs.store_graphs(rig, [folder])
    else:
        pytest.skip("not run: needs TensorRT")
    found = voice.load_model(folder, backend="tensorrt", engines=rig.engines).predict(recordings)
    np.testing.assert_allclose(found, waveform_model.predict(recordings), atol=1e-3)
