"""The witness check and Z3 must reject wrong results, and admit it when they cannot tell."""

from dataclasses import replace

import numpy as np
import pytest
import z3

from mdlverify.dimensions import Disagreement, confirm, smtlib, solver, z3_star_number, z3_vc_dimension
from tests.dimensions.classes import QUESTIONS, answer, stored

KARATE = stored("graph_karate")
each_question = pytest.mark.parametrize("question", QUESTIONS)


def one_too_small(result):
    """A valid witness under a false upper bound."""
    size = result.lower - 1
    kept = 1 << size if result.quantity == "vc" else size
    return replace(result, upper=size, points=result.points[:size], hypotheses=result.hypotheses[:kept])


@each_question
def test_z3_confirms_a_true_bound_and_objects_to_a_false_one(question):
    result = answer(question, KARATE)
    assert confirm(KARATE, result, seconds=None) == "confirmed"
    with pytest.raises(Disagreement, match="Z3 found the points"):
        confirm(KARATE, one_too_small(result), seconds=None)


@each_question
@pytest.mark.parametrize(
    "forge",
    [
        lambda r: replace(r, hypotheses=r.hypotheses[::-1]),
        lambda r: replace(r, hypotheses=r.hypotheses[:-1]),
        lambda r: replace(r, points=(r.points[1], *r.points[1:])),
        lambda r: replace(r, upper=r.lower - 1),
    ],
)
def test_a_forged_witness_is_rejected(question, forge):
    with pytest.raises(Disagreement, match="witness"):
        confirm(KARATE, forge(answer(question, KARATE)))


def test_a_wrong_centre_is_rejected():
    result = answer("star", KARATE)
    with pytest.raises(Disagreement, match="witness"):
        confirm(KARATE, replace(result, centre=result.hypotheses[0]))


def test_z3_out_of_time_is_unconfirmed():
    matrix = stored("rand50_256x64")
    assert confirm(matrix, answer("vc", matrix), seconds=0.5) == "unconfirmed"
    assert confirm(KARATE, answer("star", KARATE), seconds=0) == "unconfirmed"
    assert z3_vc_dimension(KARATE, seconds=0) is None
    assert z3_star_number(KARATE, seconds=0) is None


def test_a_query_too_large_is_unconfirmed(monkeypatch):
    monkeypatch.setattr(solver, "LARGEST_QUERY", 1000)
    assert confirm(KARATE, answer("vc", KARATE), seconds=None) == "unconfirmed"


@each_question
def test_the_exported_query_is_standard_and_decides_the_bound(question):
    matrix = np.random.default_rng(0).random((24, 9)) < 0.3
    result = answer(question, matrix)
    for claim, expected in (result, z3.unsat), (one_too_small(result), z3.sat):
        text = smtlib(matrix, claim)
        assert "(_ " not in text
        reader = z3.Solver()
        reader.from_string(text)
        assert reader.check() == expected
