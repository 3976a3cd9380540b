"""Torch to ONNX: opset 17, one file, a dynamic batch."""

import io
import warnings

import torch
from torch import nn


def to_onnx(net: nn.Module, input_shape: tuple[int, ...]) -> bytes:
    """`input_shape` is that of one sample."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter cannot write opset 17, which TensorRT 8.6 needs.
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.filterwarnings("ignore", "Constant folding")
        torch.onnx.export(
            net.eval(),
            (torch.zeros(2, *input_shape),),
            file,  # type: ignore[arg-type]
            input_names=["input"],
            output_names=["output"],
            dynamic_axes={"input": {0: "batch"}, "output": {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()
