"""Sampling bias, on real scikit-activeml (the `activeml` extra).

Uncertainty sampling settles on the threshold in the middle of instances/sampling-bias.json and seldom
looks at the heavy point far to the left. Random sampling, with as many labels, finds it.
"""

from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import RandomSampling, UncertaintySampling
from sklearn.linear_model import LogisticRegression

from mdlverify import pool_based


def most_uncertain(X, y, rng):
    seed = int(rng.integers(2**31))
    model = SklearnClassifier(LogisticRegression(), classes=[0, 1], random_state=seed)
    return UncertaintySampling(random_state=seed).query(X, y, model)


def at_random(X, y, rng):
    return RandomSampling(random_state=int(rng.integers(2**31))).query(X, y)


uncertainty = pool_based(most_uncertain, budget=60, name="uncertainty")
random = pool_based(at_random, budget=60, name="random")
