"""Turning any learner into one with a fixed label budget."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
from scipy.special import xlogy

from mdlverify.oracles.sources import Oracle, TrueOracle


@contextmanager
def cut_off(budget, members):
    """For one run: only `budget` labels are real, and the likeliest of `members` invents the rest."""
    ask_truth, left, scores = TrueOracle._labels, budget, np.zeros(len(members))

    def labels(oracle, which, asked):
        nonlocal left
        real, rng = asked, oracle.session.label_rng
        if asked.sum() > left:
            real = np.minimum(asked, rng.multinomial(left, asked.ravel() / asked.sum()).reshape(asked.shape))
        left -= real.sum()
        plus = ask_truth(oracle, which, real)
        chances = [member.law.p_plus[which] for member in members]
        scores[:] += [(xlogy(plus, p) + xlogy(real - plus, 1 - p)).sum() for p in chances]
        return plus + rng.binomial(asked - real, chances[scores.argmax()])

    with patch.multiple(TrueOracle, _labels=labels, label=Oracle.label):
        yield
