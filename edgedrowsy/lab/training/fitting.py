"""The training loop that the image nets share."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

Report = Callable[[int, int, float], None]  # The step, the number of steps, the recent loss.


class Task(Protocol):
    weight_decay: float

    def batch(self) -> tuple[np.ndarray, np.ndarray]:
        """Fresh network input and its targets."""

    def loss(self, output: Tensor, target: Tensor) -> Tensor: ...


def fast_precision() -> torch.autocast:
    """bfloat16 where the processor has it; elsewhere it is emulated, and slow."""
    return torch.autocast("cpu", torch.bfloat16, torch.cpu._is_avx512_bf16_supported())


def rate_share(step: int, steps: int) -> float:
    """Of the learning rate: a warm-up, a plateau, then a steady fall."""
    return min((step + 1) / 100, 1.0, 1.3 * (1 - step / steps))


def masked_mean(losses: Tensor, mask: Tensor) -> Tensor:
    return (losses * mask).sum() / mask.sum().clamp(min=1)


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).flatten(1)  # A view, since kernels are channels-last.


def fit(
    net: nn.Module, task: Task, steps: int, rate: float, report: Report, keep_norms: bool = False
) -> nn.Module:
    """Muon trains the hidden convolutions, and AdamW the first and last layers and the norms.

    `keep_norms` leaves the norms' statistics as they are.
    """
    net.train(not keep_norms).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    kernels = [p for p in net.parameters() if p.ndim == 4][1:-1]
    matrices = [_as_matrix(kernel.detach()) for kernel in kernels]
    others = [p for p in net.parameters() if all(p is not kernel for kernel in kernels)]
    optimisers = (
        torch.optim.Muon(
            matrices, rate, weight_decay=task.weight_decay, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW(others, rate, weight_decay=0.0, fused=True),
    )
    recent = 0.0
    for step in range(steps):
        inputs, targets = task.batch()
        with fast_precision():
            output = net(torch.from_numpy(inputs).contiguous(memory_format=torch.channels_last))
        loss = task.loss(output, torch.from_numpy(targets))
        net.zero_grad()
        loss.backward()
        for kernel, matrix in zip(kernels, matrices, strict=True):
            assert kernel.grad is not None
            matrix.grad = _as_matrix(kernel.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * rate_share(step, steps)
            optimiser.step()
        recent += (loss.item() - recent) / min(step + 1, 200)
        report(step + 1, steps, recent)
    return net.eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
