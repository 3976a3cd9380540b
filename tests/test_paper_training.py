"""The temporal CNN's recipe, on the CPU and on a GPU."""

import numpy as np
import pytest
import torch

from edgedrowsy.lab.data.pvt import Recording
from edgedrowsy.lab.training.paper import fourier, temporal_fit
from edgedrowsy.lab.training.paper.temporal_net import TemporalNet


def recording(subject, level, reaction_ms):
    eyelids = np.random.default_rng(subject).normal((level, level + 1), 0.1, (2000 + subject, 2))
    onsets_ms = np.arange(2000.0, 66_000, 2000)
    return Recording(subject, 1, eyelids.astype("f4"), onsets_ms, np.full(32, 1 / reaction_ms))


RECORDINGS = [recording(1, 5, 300), recording(2, 2, 600)]


def fit(epochs):
    shares = temporal_fit.slow_shares(RECORDINGS)
    return temporal_fit.fit(RECORDINGS, RECORDINGS, shares, True, epochs, seed=0)


def test_hidden_layers_start_from_hes_initialisation():
    torch.manual_seed(0)
    net = TemporalNet(0.0)
    for layer in (net.first.conv, net.branches[3].conv, net.hidden[0], net.context):
        inputs = layer.weight[0].numel()
        assert layer.weight.std().item() == pytest.approx((2 / inputs) ** 0.5, rel=0.1)
        assert (layer.bias == 0.01).all()
    assert net.last[0].weight.abs().max() <= 32**-0.5


@pytest.mark.parametrize(("kernel", "lengths"), [(15, [80]), (31, [40, 120, 80]), (4, [40])])
def test_overlap_save_gives_the_outputs_and_the_gradients_of_a_convolution(kernel, lengths):
    torch.manual_seed(kernel)
    x = torch.randn(3, max(lengths) + kernel - 1, 5, requires_grad=True)
    weights = [torch.randn(7, 5, kernel, requires_grad=True) for _ in lengths]
    slopes = [torch.randn(3, length, 7) for length in lengths]
    plain = [torch.conv1d(x.mT, w).mT[:, -n:] for w, n in zip(weights, lengths, strict=True)]
    found, wanted = (
        [*outputs, *torch.autograd.grad(outputs, [x, *weights], slopes)]
        for outputs in (fourier.convolve(x, weights, lengths), plain)
    )
    torch.testing.assert_close(found, wanted, atol=1e-4, rtol=1e-4)


def test_each_sample_is_the_minute_before_its_stimulus():
    net = TemporalNet(3.0).eval()
    minutes = [r.eyelids[end - 1800 : end] for r in RECORDINGS for end in r.sample_frames()]
    with torch.no_grad():
        wanted = net(torch.tensor(np.stack(minutes)))
    torch.testing.assert_close(temporal_fit.predict(net, RECORDINGS), wanted)


def test_training_keeps_the_eyes_in_place_and_stops_20_epochs_after_the_best(monkeypatch):
    losses, gaps = iter([3.0, 1.0, *[2.0] * 30]), []

    def forward(net, eyelids):
        gaps.append((eyelids[..., 1] - eyelids[..., 0]).mean(1).min().item())
        return net.last[0].bias[0].expand(len(eyelids), 4)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(TemporalNet, "forward", forward)
    monkeypatch.setattr(temporal_fit, "validation_loss", lambda *_: next(losses))
    assert len(fit(temporal_fit.EPOCHS)[1]) == 22
    assert min(gaps) > 0.9


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="not run: torch has no GPU")
def test_replaying_a_cuda_graph_trains_as_the_plain_steps_do(monkeypatch):
    net, losses = fit(3)
    monkeypatch.setattr(temporal_fit, "GraphedStep", lambda step: step)
    assert losses == pytest.approx(fit(3)[1], rel=1e-3)
    rested, drowsy = (temporal_fit.predict(net, [r]) for r in RECORDINGS)
    assert rested.max() < 0 < drowsy.min()
