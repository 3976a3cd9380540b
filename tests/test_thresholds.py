"""The open model's drowsiness: long closures and PERCLOS, against published thresholds."""

import pickle

import pytest
from helpers import OPEN, SHUT, blinking, play_lids
from hypothesis import given, settings
from hypothesis import strategies as st

from edgedrowsy import Monitor
from edgedrowsy.drowsiness.thresholds import PUBLISHED, Thresholds
from edgedrowsy.errors import ModelError
from edgedrowsy.records import Behaviour, EyeState


def fed(spells, rate=30):
    """Each spell is its frames, and their openness or None."""
    stream, frame = Thresholds(PUBLISHED).new_stream(0), 0
    for frames, openness in spells:
        lids = None if openness is None else (openness, openness)
        for _ in range(frames):
            doing = Behaviour(frame / rate, eye_state=EyeState.OPEN, openness=openness, lids=lids)
            stream.feed(doing, frame / rate)
            frame += 1
    return stream


@pytest.mark.parametrize(("frames", "score"), [(15, 0.5), (30, 0.7)])
def test_a_closure_scores_by_its_length_until_it_leaves_each_window(frames, score):
    story = [(1800, 1.0), (frames, 0.0)]
    assert fed([*story, (140, 1.0)]).probabilities[:2] == pytest.approx((score, score), abs=0.01)
    assert fed([*story, (160, 1.0)]).probabilities[:2] == pytest.approx((0, score), abs=0.01)
    assert fed([*story, (460, None)]).probabilities[:2] == (0, 0)


@pytest.mark.parametrize(("frames", "score"), [(3, 0.5), (6, 0.7)])
def test_perclos_scores_by_wierwilles_grades(frames, score):
    stream = fed([(40 - frames, 1.0), (frames, 0.0)] * 50)
    assert stream.probabilities[2:] == pytest.approx((score, score), abs=0.01)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 200), st.sampled_from([None, 0.0, 1.0])), max_size=10))
def test_only_closures_score_and_a_stream_can_be_stored(spells):
    story = [(300, 1.0), *spells, (3, 1.0)]
    drowsy, awake = fed(story), fed([(n, None if v is None else 1.0) for n, v in story])
    assert awake.probabilities == (0, 0, 0, 0)
    assert all(0 <= score < 1 for score in drowsy.probabilities)
    assert drowsy.probabilities[0] <= drowsy.probabilities[1]
    assert (drowsy.probabilities[3] > 0) <= any(value == 0 for _, value in spells)
    assert pickle.loads(pickle.dumps(drowsy)).read() == drowsy.read()


def test_the_open_model_warns_of_slow_blinks_and_not_of_quick_ones():
    rested = play_lids(Monitor(model="open"), *blinking(70))
    assert (rested[-1].level, any("drowsy" in state.alerts for state in rested)) == (0, False)
    last = play_lids(Monitor(model="open"), *blinking(30), *[(2.2, OPEN), (0.8, SHUT)] * 30)[-1]
    assert (last.level, "drowsy" in last.alerts) == (4, True)


@pytest.mark.parametrize("perclos", [0, None, "0.1", float("nan")])
def test_damaged_thresholds_are_refused(perclos):
    with pytest.raises(ModelError, match="json is damaged"):
        Thresholds(PUBLISHED | {"perclos": perclos})
