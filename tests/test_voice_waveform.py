"""The raw-waveform nets: their shapes, their windows, and ONNX against torch."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pocketsphinx import get_model_path
from sklearn.base import clone
from voices import RATE, analyses

from edgedrowsy import BackendError, voice
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner
from edgedrowsy.voice.waveform import fitting, nets, phonetics, response, windows
from edgedrowsy.voice.waveform.system import nine_classes


@pytest.mark.parametrize(
    ("architecture", "kernels", "hidden"),
    [
        ("subsegmental", [(128, 30), (256, 10), (512, 4), (512, 3)], (100, 1536)),
        ("segmental", [(128, 300), (256, 5), (512, 4), (512, 3)], (100, 512)),
        ("articulatory", [(80, 30), (60, 7), (60, 7)], (1024, 720)),
    ],
)
def test_the_papers_nets_run_alike_in_onnx_at_any_gain(architecture, kernels, hidden):
    with fitting.seeded(0) as rng:
        net, cut = nets.WaveNet(architecture, 9), rng.standard_normal((5, 4000), np.float32)
    assert [(len(p), p.shape[3]) for p in net.parameters() if p.ndim == 4] == kernels
    assert net.hidden[2].weight.shape == hidden
    found = windows.run(OnnxRunner(nets.export(net), 2), 0.01 * cut)
    wanted = net.eval()(torch.from_numpy(cut)).softmax(1).detach()
    np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_transfer_keeps_all_but_the_output_layer():
    source = nets.weights_of(nets.WaveNet("articulatory", 7))
    moved = nets.weights_of(nets.transferred(source, 9))
    changed = [name for name in source if not np.array_equal(source[name], moved[name])]
    assert (changed, moved["output.bias"].shape) == (["output.weight", "output.bias"], (9,))


@pytest.mark.parametrize("category", phonetics.CATEGORIES)
def test_every_phone_of_the_aligner_has_one_class(category):
    with open(get_model_path("en-us/cmudict-en-us.dict")) as dictionary:
        phones = sorted({phone for line in dictionary for phone in line.split()[1:]})
    assert sorted(" ".join(phonetics.CATEGORIES[category].values()).split()) == phones
    classes = phonetics.classes_of(np.array([*phones, "SIL"]), category)
    assert set(classes[:-1]) == set(range(1, phonetics.class_count(category)))
    assert classes[-1] == 0


@given(st.sets(st.integers(0, 99), min_size=1), st.lists(st.integers(0, RATE), max_size=5))
def test_streamed_windows_are_the_training_windows(frames, cuts):
    samples, frames = np.float32(np.arange(RATE) % 2003), np.array(sorted(frames))
    streamed = np.concatenate(list(windows.around(np.split(samples, sorted(cuts)), frames)))
    held = windows.Examples([(np.pad(samples, 2000).astype(np.float16), frames, 0)])
    np.testing.assert_array_equal(streamed, held.take(np.arange(len(frames)))[0])
    np.testing.assert_array_equal(streamed[:, 2000], samples[frames * 160])


def test_nine_classes():
    values, classes = nine_classes(np.array([3.0, 8, 4]))
    assert (values.tolist(), classes.tolist()) == ([*range(1, 10)], [2, 7, 3])
    values, classes = nine_classes(np.array([0, 20, 11.1]))
    assert values[classes].tolist() == [0, 20, 10]


def test_the_response_peaks_where_the_filters_listen_whatever_their_size():
    tones = np.hanning(300) * np.cos(2 * np.pi * np.outer([1000, 3000], np.arange(300)) / RATE)
    total = response.cumulative_response(tones * [[1], [50]])
    assert response.HZ[total > 0.99 * total.max()].tolist() == [1000, 3000]


def test_it_learns_and_is_saved_with_its_plot(waveform_model, voice_splits):
    loaded = voice.load_model(waveform_model.folder_)
    assert loaded.evaluate(voice_splits[1])["spearman_rho"] > 0.7
    few = voice_splits[1][::4]
    assert (rows := loaded.predictions(few)) == waveform_model.predictions(few)
    assert {(row["low"], row["high"]) for row in rows} == {(1, 9)}  # Four held-out speakers.
    assert (loaded.folder_ / "frequency_response.png").read_bytes().startswith(b"\x89PNG")
    assert list(loaded.report_["validation_rho"]) == ["segmental", "subsegmental", "mean", "mlp"]
    assert loaded.report_["fusion"] == "mlp"


def test_a_failed_mlp_gives_way_to_the_mean(voice_splits, voice_cache, monkeypatch, tmp_path):
    def learn_backwards(net, training, validation, rng):
        fit_rows(net, (training[0], 8 - training[1]), (validation[0], 8 - validation[1]), rng)

    fit_rows = fitting.fit_rows
    monkeypatch.setattr(fitting, "fit_rows", learn_backwards)
    voice.WaveformSystem(epochs=4, cache=voice_cache).fit(voice_splits[0]).save(tmp_path)
    loaded = voice.load_model(tmp_path)
    assert loaded.report_["fusion"] == "mean"
    assert loaded.evaluate(voice_splits[1])["spearman_rho"] > 0.6


def test_one_net_needs_no_fusion_and_a_seed_fixes_it(voice_splits, voice_cache):
    system = voice.WaveformSystem(nets=["segmental"], epochs=1, hop=50, cache=voice_cache)
    state = torch.get_rng_state()
    runs = [clone(system).fit(voice_splits[0]).predict(voice_splits[1][:3]) for _ in range(2)]
    np.testing.assert_array_equal(*runs)
    assert torch.equal(state, torch.get_rng_state())


def test_cross_validation_pre_trains_and_measures_once(voice_splits, monkeypatch):
    fitted, weights = [], nets.weights_of(nets.WaveNet("articulatory", 7))
    monkeypatch.setattr(voice.ArticulatoryNets, "fit", lambda self, X: fitted.append(X) or self)
    monkeypatch.setattr(voice.ArticulatoryNets, "weights", lambda self, category: weights)
    system = voice.WaveformSystem(nets=["manner"], pretrain=["a.wav"], epochs=1, hop=50)
    analysed = analyses(monkeypatch)
    figures = system.cross_validate(voice_splits[0][:30])
    assert (fitted, figures["recordings"], len(analysed)) == ([["a.wav"]], 30, 30)


def test_wrong_options_are_refused_before_any_work():
    for options, message in (({"nets": ["vowel"]}, "needs pretrain"), ({"hop": 0}, "1 or more")):
        with pytest.raises(ValueError, match=message):
            voice.WaveformSystem(**options).fit(["a.wav", "b.wav"], [1, 2])


def test_text_in_another_language_is_not_aligned(voice_splits):
    recordings = [voice.Recording(r.path, text="schläfrige Lokführer") for r in voice_splits[1]]
    with pytest.raises(voice.DataError, match="only 0 of 18 recordings could be aligned"):
        voice.ArticulatoryNets().fit(recordings)


def test_tensorrt_never_falls_back(waveform_model, tmp_path):
    with pytest.raises(BackendError):
        voice.load_model(waveform_model.folder_, backend="tensorrt", engines=tmp_path)
