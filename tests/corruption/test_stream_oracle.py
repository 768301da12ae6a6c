import itertools
import json
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, strategies
from scipy.stats import chi2_contingency, chisquare

from mdlverify import Case, InputError, Instance, catalog
from mdlverify.claims import total_corruption
from mdlverify.harness.run import execute
from mdlverify.learners.corruption.by_rounds import by_rounds
from mdlverify.oracles.ledger import spans_of
from mdlverify.oracles.session import Session
from mdlverify.oracles.stream import Stream
from mdlverify.oracles.trace import Trace
from mdlverify.strategies import streams
from tests.commands import INSTANCES, refusal
from tests.corruption.stream_cases import case_of, duel, play

BOTH_WAYS = pytest.mark.parametrize("way", [lambda stream: stream, by_rounds], ids=["blocks", "rounds"])


def opened(case, seed=0):
    trace = Trace(1, len(case.instance.points))
    return Stream(case, Session(seed), trace), trace


def exact_law(mass, laws, query):
    """Of the oracle's whole record, by going through every sequence of rounds."""
    law = Counter()
    for rounds in itertools.product(itertools.product(range(2), (0, 1), (0, 1)), repeat=len(laws)):
        counts, chance = np.zeros((4, 2), dtype=np.int64), 1.0
        for (x, asked, plus), p_plus in zip(rounds, laws, strict=True):
            counts[:, x] += 1, asked, asked * plus, plus
            chance *= mass[x] * (query[x] if asked else 1 - query[x]) * (p_plus[x] if plus else 1 - p_plus[x])
        law[counts.tobytes()] += chance
    return +law


@BOTH_WAYS
@pytest.mark.parametrize("query", [[0.5, 0.75], [True, False]])
def test_blocks_and_single_rounds_have_the_exact_law(way, query):
    case = case_of([[1, 1]], ["3/8", "5/8"], ["3/4", "1/2"], 3, [(2, 2, ["1/4", 1])])
    law = exact_law([3 / 8, 5 / 8], [[0.75, 0.5], [0.25, 1], [0.75, 0.5]], query)
    observed, runs = Counter(), 6000
    for seed in range(runs):
        stream, trace = opened(case, seed)
        way(stream).block(3, query)
        observed[spans_of(trace)[0].counts().tobytes()] += 1
    assert set(observed) <= set(law)
    assert chisquare([observed[key] for key in law], [runs * p for p in law.values()]).pvalue > 1e-4


def test_robust_cal_has_the_same_law_both_ways():
    case = duel("7/8", 300, [(1, 12, [0])])
    tallies = [
        Counter(execute(catalog.built_in(name), case, seed).labels for seed in range(400))
        for name in ("robust-cal", "robust-cal-by-rounds")
    ]
    table = [[tally[labels] for labels in sorted(tallies[0] | tallies[1])] for tally in tallies]
    assert len(table[0]) > 1
    assert chi2_contingency(table).pvalue > 1e-4


@BOTH_WAYS
def test_corruption_covers_exactly_its_rounds(way):
    stream, _ = opened(duel(1, 9, [(1, 1, [0]), (4, 5, [0]), (6, 6, [0]), (9, 10**30, [0])]))
    assert [way(stream).block(1).plus[0] for _ in range(9)] == [0, 1, 1, 0, 0, 0, 1, 1, 0]


def test_a_block_is_cut_where_the_schedule_changes():
    stream, trace = opened(duel(1, 2**53, [(10**6, 10**12, [0])]))
    assert stream.block(2**53).plus[0] == 2**53 - (10**12 - 10**6 + 1)
    assert trace.labels == 2**53


def test_rounds_and_blocks_mix_and_a_label_is_paid_for_once():
    stream, trace = opened(duel("1/2", 100))
    stream.draw()
    assert len({stream.label() for _ in range(20)}) == 1
    assert stream.block(50, False).asked[0] == 0
    assert (stream.played, stream.remaining) == (51, 49)
    assert list(stream) == [0] * 49
    assert (trace.draws, trace.labels) == (100, 1)


def test_changing_an_answer_does_not_change_the_record():
    stream, trace = opened(duel(1, 10))
    stream.block(10).asked[0] = 0
    assert trace.labels == spans_of(trace)[0].counts()[1, 0] == 10


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda stream: stream.block(11), "more than the 10 remaining"),
        (lambda stream: stream.block(-1), "whole number"),
        (lambda stream: [stream.draw() for _ in range(11)], "the stream is over"),
        (lambda stream: stream.label(), "call draw() first"),
        (lambda stream: (stream.draw(), stream.block(1), stream.label()), "call draw() first"),
        (lambda stream: stream.block(1, 1.5), "x1 is 1.5, outside [0, 1]"),
        (lambda stream: stream.block(1, [math.nan]), "outside [0, 1]"),
        (lambda stream: stream.block(1, [1, 1]), "one entry for each of the 1 points"),
        (lambda stream: stream.block(1, "all"), "neither a mask nor probabilities"),
    ],
)
def test_illegal_queries_name_their_cause(ask, cause):
    done = play(ask, duel(1, 10))
    assert done.outcome == "illegal query"
    assert cause in done.evidence("legal_queries")


@given(streams(max_rounds=200), strategies.data())
def test_totals_equal_the_sum_over_rounds(case, data):
    first = data.draw(strategies.integers(1, case.rounds))
    _, mass, clean = case.instance.distributions[0]
    levels = [
        max(abs(p - q) for p, q, m in zip(each.p_plus, clean, mass, strict=True) if m)
        for t in range(first, case.rounds + 1)
        for each in case.instance.corruption
        if each.first <= t <= each.last
    ]
    assert total_corruption(case, first) == sum(levels, Fraction(0))


def test_totals_need_an_interval():
    with pytest.raises(InputError, match="no interval"):
        total_corruption(duel(1, 10), 5, 3)
    with pytest.raises(InputError, match="no number of rounds"):
        total_corruption(duel(1, None))


def test_a_stream_has_one_distribution():
    with pytest.raises(InputError, match="one distribution, but this instance has 2"):
        play("erm", Case.of(Instance.of([[1]], [([1], [1])] * 2), "1/2", "1/2", 5))


@pytest.mark.parametrize(
    ("stretches", "cause"), [([(1, 10), (10, 20)], "overlaps"), ([(9, 3)], "runs backward")]
)
def test_bad_schedules_exit_2(tmp_path, stretches, cause):
    document = json.loads((INSTANCES / "corruption" / "modified_rcal_never_saves.json").read_text())
    document["corruption"] = [{"from": first, "to": last, "p_plus": [0]} for first, last in stretches]
    (path := tmp_path / "bad.json").write_text(json.dumps(document))
    assert cause in refusal("run", "erm", path, "--rounds", 100)
