import numpy as np
import pytest

from mdlverify import InputError, Instance, check, load, pool_based, run
from tests.commands import INSTANCES, ROOT

BIASED = load(INSTANCES / "sampling-bias.json")


def first_unlabelled(X, y, rng):
    return np.flatnonzero(np.isnan(y))[:7]


def test_the_strategy_sees_features_and_both_classes_and_keeps_to_the_budget():
    def query(X, y, rng):
        assert X.shape == (500, 1)
        assert set(X.ravel()) <= set(BIASED.features.ravel())
        assert set(y[~np.isnan(y)]) == {0, 1}
        return first_unlabelled(X, y, rng)

    result = run(pool_based(query, budget=lambda env: int(3 / env.epsilon), pool_size=500), BIASED)
    assert (result.outcome, result.labels) == ("finished", 30)


def test_a_pool_with_one_class_never_reaches_the_strategy():
    one_class = Instance.of([[-1, 1], [1, 1]], [(["1/2", "1/2"], [1, 1]), ([1, 0], [1, 1])])
    for predict in (None, lambda X, y, every: 1 / 0):
        assert run(pool_based(lambda X, y, rng: 1 / 0, budget=10, predict=predict), one_class).error == 0


def test_a_fitted_model_is_scored_as_an_improper_output():
    def nearest(X, y, every):
        return y[np.abs(every - X.T).argmin(axis=1)]

    result = run(pool_based(first_unlabelled, budget=2000, predict=nearest), BIASED)
    assert result.error == 0 < BIASED.nu
    signs = pool_based(first_unlabelled, budget=50, predict=lambda X, y, every: -np.ones(len(every)))
    assert run(signs, BIASED).outcome == "invalid output"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (lambda X, y, rng: 0, "position among the unlabelled rows"),
        (lambda X, y, rng: [99, 99], "twice in one batch"),
        (lambda X, y, rng: -1, "from 0 to 3999"),
        (lambda X, y, rng: [], "must pick rows"),
    ],
)
def test_bad_picks_are_named(query, cause):
    assert cause in run(pool_based(query, budget=60), BIASED).detail


def test_a_budget_must_be_positive():
    with pytest.raises(InputError):
        pool_based(first_unlabelled, budget=0)


def test_scikit_activeml_shows_sampling_bias_and_random_sampling_does_not():
    learners = [f"{ROOT}/examples/activeml.py:{name}" for name in ("uncertainty", "random")]
    report = check(learners, instance=BIASED, epsilon="1/20", cases=16, shrink=False)
    assert [each.verdict for each in report.learners] == ["refuted", "not refuted"]
    assert report.counterexamples[0].claim.name == "error_within_epsilon"
    assert "skactiveml" in report.counterexamples[0].libraries
