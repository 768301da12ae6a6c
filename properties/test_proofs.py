"""The papers' steps hold for all distributions, and none survives its twin's change."""

import pytest

from mdlverify.prove import prove
from mdlverify.prove.library import STEPS

each_step = pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)


@each_step
def test_the_step_is_proved(step):
    for k in step.ks:
        assert prove(step.statement(k)), k


@each_step
def test_its_twin_is_refuted(step):
    for k in step.ks:
        assert prove(step.twin(k)).status == "refuted", k
