"""The streamed temporal models against their torch originals."""

import numpy as np
import pytest
import torch

from edgedrowsy import AlertSettings, Calibration, Monitor
from edgedrowsy.drowsiness.stream import Stream
from edgedrowsy.judging import Judge
from edgedrowsy.lab.data import pvt
from edgedrowsy.lab.evaluation.traces import play_trace
from edgedrowsy.lab.training import drowsiness_model, replay
from edgedrowsy.lab.training.paper import models as paper
from edgedrowsy.runtime import model_folder
from edgedrowsy.synthetic.drive import SyntheticDrive


@pytest.fixture(params=["drawn", "recorded"])
def eyelids(request):
    if request.param == "recorded":
        recordings = pvt.load_recordings(request.getfixturevalue("data"))
        return next(r for r in recordings if (r.subject, r.test) == (4, 2)).eyelids
    drive = SyntheticDrive()
    lids = np.array([drive.driver(frame / 30).eyelids for frame in range(2900)])
    return lids + np.random.default_rng(0).normal(0, 0.1, lids.shape)


@pytest.mark.parametrize(
    "distortion", ["as recorded", "15 frames a second", "10% missing, in spells"]
)
def test_the_default_model_streams_as_torch_computes(monitor, eyelids, distortion):
    trace = replay.DISTORTIONS[distortion](eyelids, np.random.default_rng(0))
    states = [state for state in play_trace(monitor, trace) if state.probabilities]
    steps = torch.tensor([(round(state.time * 30) + 1) // 3 - 1 for state in states])
    net = drowsiness_model.load_net(model_folder.locate("default"))
    wanted = net(*replay.model_input(trace), steps)
    assert np.ptp(wanted.numpy()) > 0.3
    np.testing.assert_allclose([state.probabilities for state in states], wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize("every", [1, 2], ids=["30 frames a second", "15"])
def test_the_papers_model_streams_as_the_whole_window_computes(eyelids, every):
    trace = replay.Trace.steady(eyelids[:2900:every], 30 / every)
    states, folder = play_trace(Monitor(model="paper"), trace), model_folder.locate("paper")
    judge = Judge(lambda: Stream(0, 1), AlertSettings(), Calibration())
    relative = [judge.observe(measurement).lids for measurement in trace.measurements()]
    open_level = model_folder.load(folder, "drowsiness").settings["open_level"]
    ticks = np.stack(
        [np.interp(np.arange(2900) / 30, trace.times, eye) for eye in np.transpose(relative)], 1
    )
    frames = np.arange(1800 // every, len(states), 37)
    ends = (frames * every + 1) // 3 * 3
    windows = torch.tensor(np.stack([open_level * ticks[end - 1800 : end] for end in ends])).float()
    with torch.no_grad():
        wanted = paper.load_net(folder)(windows).sigmoid()
    np.testing.assert_allclose([states[f].probabilities for f in frames], wanted, atol=1e-4, rtol=0)


def test_the_papers_model_survives_gaps(eyelids):
    trace = replay.DISTORTIONS["10% missing, in spells"](eyelids[:1500], np.random.default_rng(0))
    states = play_trace(
        Monitor(model="paper"), trace._replace(times=trace.times + 7200 * (trace.times > 25))
    )
    assert all(0 <= p <= 1 for state in states for p in state.probabilities or ())
    assert states[-1].probabilities
