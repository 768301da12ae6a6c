"""The star number: a greedy star, then an exhaustive search and local search by turns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from mdlverify.dimensions.arguments import Labels
from mdlverify.dimensions.result import Dimension
from mdlverify.dimensions.search import annealing, starring
from mdlverify.dimensions.search.bits import Indices, Words, first
from mdlverify.dimensions.search.reduction import reduce, transposed

FIRST_SLICE, SLICE = 400_000, 20_000_000  # word operations
RANK_WORK = 50_000_000


def search(labels: Labels, centre: int | None) -> Iterator[Dimension]:
    reduced = reduce(labels, centre or 0)
    height, width = len(reduced.rows), len(reduced.points)
    upper = min(width, height - 1)
    everything = first(height)
    matching, sizes = reduced.agreeing, reduced.sizes
    if centre is None:
        matching, sizes = (
            np.concatenate((matching, matching ^ everything)),
            np.concatenate((sizes, height - sizes)),
        )
    order = sizes.argsort(kind="stable")  # rare literals fail soonest; common ones succeed soonest
    matching = matching.take(order, axis=0)

    def result(literals: Indices) -> Dimension:
        star = annealing.Walk(matching, everything, upper)
        star.replace(literals)
        return described(star)

    def described(star: annealing.Walk) -> Dimension:
        *leaves, middle = reduced.rows[star.rows()].tolist()
        points = reduced.points.take(
            order[star.members[annealing.LITERAL, : len(leaves)]], mode="wrap"
        ).tolist()
        middle = middle if centre is None else centre
        return Dimension("star", upper, tuple(points), tuple(leaves), middle, centre is not None)

    walk = annealing.Walk(matching, everything, upper)
    walk.replace(np.arange(len(order) - 1, -1, -1))
    best = described(walk)
    yield best

    rows = transposed(matching, height)
    exhaustive = starring.Starring(matching, rows, everything, upper)
    work = FIRST_SLICE
    for turn in count():
        exhaustive.state[starring.BEST] = best.lower
        finished = exhaustive.advance(work)
        if exhaustive.state[starring.BEST] > best.lower:
            best = result(exhaustive.best[: exhaustive.state[starring.BEST]])
        yield replace(best, upper=best.lower) if finished else best
        if turn == 0:
            random = np.random.default_rng(0)
            if width * reduced.agreeing.size <= RANK_WORK:
                upper = _rank(reduced.agreeing ^ everything)
                best = replace(best, upper=upper)
                yield best
        _wander(walk, rows, len(order), random, turn, work // 4 // (20 + best.lower + 4 * len(everything)))
        if walk.state[annealing.BEST] > best.lower:
            best = result(walk.best[: walk.state[annealing.BEST]])
        yield best
        work = min(2 * work, SLICE)


def _wander(walk, rows, literals, random, turn, trials):
    trials += 1
    if turn % 8 == 7:
        walk.replace(random.permutation(literals))
    heat = 0.3 ** (1 + turn % 4)
    walk.offer(random.integers(literals, size=trials), 1 + (random.random(trials) < heat))


def _rank(differing: Words) -> int:
    """The rank over GF(2) bounds every star, whose leaves minus its centre hold an identity matrix."""
    basis: dict[int, int] = {}
    for column in differing:
        vector = int.from_bytes(column.tobytes(), "little")
        while (top := vector.bit_length()) in basis:
            vector ^= basis[top]
        if vector:
            basis[top] = vector
    return len(basis)
