"""Starts a net from the weights in an ONNX graph, where the batch norms have been folded away."""

from collections.abc import Callable

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from edgedrowsy.errors import ModelError
from edgedrowsy.lab.training.image_nets import Pairing

_KERNEL_RMS = 0.08  # About where training leaves a kernel; its norm undoes the scale.


def load(net: nn.Module, graph: bytes, inputs: Tensor) -> None:
    """`inputs` set the norms' statistics. Outputs that the graph lacks keep their random start."""
    stored = onnx.load_from_string(graph).graph
    arrays = {a.name: torch.tensor(numpy_helper.to_array(a)) for a in stored.initializer}
    layers = [[arrays[name] for name in n.input[1:]] for n in stored.node if n.op_type == "Conv"]
    *hidden, readout = (module for module in net.modules() if isinstance(module, nn.Conv2d))
    norms = [module for module in net.modules() if isinstance(module, nn.BatchNorm2d)]
    if [conv.weight.shape for conv in hidden] != [kernel.shape for kernel, _ in layers[:-1]]:
        raise ModelError("the model to start from has other layers")
    with torch.no_grad():
        hooks = []
        for conv, norm, (kernel, bias) in zip(hidden, norms, layers[:-1], strict=True):
            scale = kernel.square().mean((1, 2, 3)).sqrt().clamp(min=1e-8) / _KERNEL_RMS
            conv.weight.copy_(kernel / scale.view(-1, 1, 1, 1))
            hooks.append(norm.register_forward_pre_hook(_unfolder(scale, bias)))
        for weights, known in zip(readout.parameters(), layers[-1], strict=True):
            weights[: len(known)] = known
        pairings = (module for module in net.modules() if isinstance(module, Pairing))
        for pairing, node in zip(
            pairings, (n for n in stored.node if n.op_type == "Gemm"), strict=False
        ):
            mixing, bias = (arrays[name][: len(pairing.bias)] for name in node.input[1:])
            for weights, known in zip(
                pairing.parameters(), (*mixing.chunk(2, 1), bias), strict=True
            ):
                weights.copy_(known)
        net.eval()(inputs)
    for hook in hooks:
        hook.remove()


def _unfolder(scale: Tensor, bias: Tensor) -> Callable[[nn.BatchNorm2d, tuple[Tensor]], None]:
    """Makes a norm compute `scale * x + bias`, from the statistics of what reaches it."""

    def unfold(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
        norm.running_var, norm.running_mean = variance, mean
        norm.weight.copy_(scale * (variance + norm.eps).sqrt())
        norm.bias.copy_(bias + scale * mean)

    return unfold
