"""Runs the default model's ONNX graphs in torch, on any device and at any precision."""

import onnx
import torch
from onnx import helper, numpy_helper
from torch.nn import functional


def _slice(x, starts, ends, axes, steps):
    for start, end, axis, step in zip(
        *(v.tolist() for v in (starts, ends, axes, steps)), strict=True
    ):
        x = x[(*[slice(None)] * axis, slice(start, end, step))]
    return x


_OPERATORS = {
    "Conv": lambda x, w, b=None, *, strides, pads, **_: functional.conv2d(
        x, w, b, strides, pads[:2]
    ),
    "Gemm": lambda x, w, b, **_: functional.linear(x, w, b),
    "Flatten": lambda x, axis: x.flatten(axis),
    "Constant": lambda value: torch.tensor(numpy_helper.to_array(value)),
    "Cast": lambda x, to: x,
    "Identity": lambda x: x,
    "Slice": _slice,
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Reshape": lambda x, shape, **_: x.reshape(list(map(int, shape.tolist()))),
    "Gather": lambda x, index, axis: x.select(axis, int(index)),
    **{
        name: getattr(torch, name.lower())
        for name in ("Relu", "Add", "Sub", "Mul", "Exp", "Log", "Sigmoid")
    },
}


def load(graph, device="cpu", rounding=lambda x: x):
    """`rounding` is applied to the input and to every activation."""
    model = onnx.load_from_string(graph).graph
    weights = {
        w.name: torch.tensor(numpy_helper.to_array(w)).float().to(device) for w in model.initializer
    }
    nodes = [
        (
            _OPERATORS[n.op_type],
            list(n.input),
            n.output[0],
            {a.name: helper.get_attribute_value(a) for a in n.attribute},
        )
        for n in model.node
    ]

    def run(x):
        values = {**weights, "input": rounding(x)}
        for operator, inputs, output, attributes in nodes:
            values[output] = rounding(operator(*map(values.get, inputs), **attributes))
        return values["output"]

    return run
