"""The drowsiness systems that are cross-validated: each turns a fold into its test predictions."""

from collections.abc import Sequence

import numpy as np

from edgedrowsy.evaluation.folds import SCORES, Results, System
from edgedrowsy.training.paper import temporal_fit
from edgedrowsy.training.pvt import Fold, Recording


def paper_cnn(recordings: Sequence[Recording], context: bool, epochs: int) -> System:
    shares = temporal_fit.slow_shares(recordings)

    def run(fold: Fold) -> Results:
        training = [r for r in recordings if fold.trains_on(r.subject)]
        validation = [r for r in recordings if r.subject in fold.validation]
        net, losses = temporal_fit.fit(training, validation, shares, context, epochs, fold.test)
        logits = temporal_fit.predict(net, [r for r in recordings if r.subject == fold.test])
        return {SCORES: logits.numpy(), "validation losses": np.array(losses)}

    return run
