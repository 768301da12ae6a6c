"""The claims of Zhang and Zhou, on the reference learners and on the algorithms as printed."""

import pytest
from hypothesis import given

from mdlverify import catalog, check, parametrize_with_claims, run
from mdlverify.catalog.multi_distribution import REFERENCE
from mdlverify.strategies import cases


@parametrize_with_claims([each.name for each in REFERENCE], cases=192, seed=1, out=None)
def test_promises(check):
    check()


@pytest.mark.parametrize(
    "name", ["algorithm1-printed", "algorithm2-printed", "algorithm4-printed", "robust-rpu-large-batches"]
)
def test_the_printed_variants_are_refuted(name):
    assert check(name, cases=3000, shrink=False).verdict == "refuted"


@pytest.mark.parametrize("name", ["algorithm1", "algorithm4", "halve", "vote", "rpu-mdl"])
@given(case=cases(noise="noiseless") | cases(noise="low-noise"))
def test_implications_hold_on_every_run(name, case):
    result = run(name, case.instance, epsilon=case.epsilon, delta=case.delta)
    always = {claim.name for claim in catalog.built_in(name).claims if claim.rate is None}
    assert result.finished
    assert not always & result.witnesses.keys()
