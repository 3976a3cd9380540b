"""How far each hot stage is from what this core can do at all."""

import numpy as np
import onnx
import pytest
from race import race
from threadpoolctl import threadpool_limits

from edgedrowsy.camera.frames import Frame
from edgedrowsy.runtime import model_folder
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner


def multiply_adds(graph):
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(graph)).graph
    weights = {w.name: np.prod(w.dims) for w in model.initializer}
    outputs = {v.name: v.type.tensor_type.shape.dim for v in (*model.value_info, *model.output)}
    convolutions = (node for node in model.node if node.op_type == "Conv")
    return sum(
        weights[node.input[1]] * np.prod([d.dim_value for d in outputs[node.output[0]][2:]])
        for node in convolutions
    )


@pytest.mark.parametrize(("name", "batch"), [("eyelids", 2), ("tracker", 1), ("finder", 1)])
def test_nets_against_a_matrix_product(benchmark, report, name, batch):
    graph = model_folder.load(model_folder.locate("default"), name).graphs[name]
    net, matrix = OnnxRunner(graph, batch), np.ones((384, 384), np.float32)
    with threadpool_limits(1):
        contenders = {"net": lambda _: net.run(batch), "product": lambda _: matrix @ matrix}
        times = race(benchmark, contenders, rounds=5, calls=200)
    floor_ms = times["product"]["p50_ms"] * batch * multiply_adds(graph) / 384**3
    report.floor(f"{name} net", times["net"]["p50_ms"], floor_ms)


@pytest.mark.parametrize(("name", "pixels", "side"), [("eye", 32, 61), ("tracker", 64, 295)])
def test_warps_against_a_copy(benchmark, report, driver_frames, name, pixels, side):
    """Both read the same region, from frames that are not in the cache."""
    crops, copy = np.empty((1, 1, pixels, pixels), np.float32), np.empty((side, side, 3), np.uint8)
    frames = [Frame(image) for image in driver_frames]
    contenders = {
        "warp": lambda i: frames[i].crop(crops, 0, 20 + side / 2, 20 + side / 2, side, 0.0),
        "copy": lambda i: np.copyto(copy, driver_frames[i][20 : 20 + side, -side:]),
    }
    times = race(benchmark, contenders, rounds=3, calls=300)
    report.floor(f"{name} warp", times["warp"]["p50_ms"], times["copy"]["p50_ms"])
