"""Convolves by overlap-save, which takes a CPU a quarter of the arithmetic for long kernels.

A block's transform is a matrix product, since one of 70 ticks is too short for an FFT to win. Each
complex product is made of three real ones, so all of it is real matrix products.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

BLOCK = 40  # Outputs for each transform.


@cache
def _transforms(kernel: int) -> tuple[Tensor, Tensor, Tensor]:
    """Those of a block of the input, of the kernel, and of a block of the output."""
    size = BLOCK + kernel - 1
    cycles = torch.arange(size // 2 + 1, dtype=torch.float64)[:, None]
    angles = cycles * torch.arange(size) * (2 * math.pi / size)
    cos, sin = angles.cos(), angles.sin()
    share = torch.where((cycles == 0) | (2 * cycles == size), 1, 2).double() / size
    parts = (
        torch.cat([cos + sin, cos, sin]),
        torch.cat([cos, -cos - sin, sin - cos])[:, :kernel],
        torch.cat([share * (cos + sin), share * sin, share * cos])[:, :BLOCK],
    )
    # What should be 0 is about 1e-16, whose products would be subnormal and slow.
    return tuple(part.round(decimals=12).float() for part in parts)  # type: ignore[return-value]


def _split(x: Tensor, transform: Tensor, blocks: int) -> Tensor:
    """From the end of (n, time, channels) to (rows, blocks * n, channels)."""
    spectra = x.new_empty(len(transform), blocks, x[:, 0].numel())
    series = x.transpose(0, 1).contiguous().flatten(1)
    for age, spectrum in enumerate(spectra.unbind(1)):
        torch.mm(
            transform, series[: len(series) - age * BLOCK][-transform.shape[1] :], out=spectrum
        )
    return spectra.view(len(transform), -1, x.shape[2])


def _join(spectra: Tensor, transform: Tensor, n: int) -> Tensor:
    """The transpose of `_split`: blocks add up where they overlap."""
    blocks, size = spectra.unflatten(1, (-1, n)).flatten(2).unbind(1), transform.shape[1]
    series = spectra.new_zeros((len(blocks) - 1) * BLOCK + size, n * spectra.shape[2])
    for age, spectrum in enumerate(blocks):
        series[: len(series) - age * BLOCK][-size:].addmm_(transform.T, spectrum)
    return series.unflatten(1, (n, -1)).transpose(0, 1).contiguous()


class _Convolve(torch.autograd.Function):
    """Autograd alone would copy every block and every slice, both ways."""

    @staticmethod
    def forward(
        context: Any, x: Tensor, kernel: int, blocks: Sequence[int], *filters: Tensor
    ) -> tuple[Tensor, ...]:
        of_input, _, of_output = _transforms(kernel)
        spectra, context.kernel = _split(x, of_input, max(blocks)), kernel
        context.save_for_backward(spectra, *filters)
        return tuple(
            _join(spectra[:, : count * len(x)] @ matrices, of_output, len(x))
            for count, matrices in zip(blocks, filters, strict=True)
        )

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        (spectra, *filters), (of_input, _, of_output) = (
            context.saved_tensors,
            _transforms(context.kernel),
        )
        by_spectra, by_filters = torch.zeros_like(spectra), []
        for slope, matrices in zip(slopes, filters, strict=True):
            by_product = _split(slope, of_output, slope.shape[1] // BLOCK)
            rows = by_product.shape[1]
            by_spectra[:, :rows].baddbmm_(by_product, matrices.mT)
            by_filters.append(spectra[:, :rows].mT @ by_product)
        return _join(by_spectra, of_input, len(slopes[0])), None, None, *by_filters


def convolve(x: Tensor, weights: Sequence[Tensor], lengths: Sequence[int]) -> tuple[Tensor, ...]:
    """The last outputs of unpadded convolutions of (n, time, inputs), which share its transform.

    The weights are (outputs, inputs, kernel). The lengths are multiples of `BLOCK`, and the longest
    takes all of the input.
    """
    kernel = weights[0].shape[2]
    filters = [torch.tensordot(_transforms(kernel)[1], w.permute(2, 1, 0), 1) for w in weights]
    return _Convolve.apply(x, kernel, [length // BLOCK for length in lengths], *filters)
