"""Branch and bound for a largest star.

A literal is a point with the label that the centre gives it, so one search covers all centres, and a fixed
centre only has fewer literals. The core is the rows that match every chosen literal: the possible centres,
and the leaves of literals yet to come. A leaf of a chosen literal matches all the others but not that one.
"""

from __future__ import annotations

import numpy as np

from mdlverify.dimensions.search.bits import (
    ALL,
    NONE,
    ONE,
    Indices,
    Words,
    bit,
    first,
    helper,
    kernel,
    lowest,
    popcount,
)

DEPTH, BEST = range(2)  # of `state`


class Starring:
    """A search that can be advanced a slice at a time."""

    def __init__(self, matching: Words, rows: Words, everything: Words, upper: int) -> None:
        self.state = np.zeros(2, np.int64)
        self.best = np.empty(upper + 1, np.int64)
        cores, leaves = np.zeros((2, upper + 2, len(everything)), np.uint64)
        cores[0] = everything
        candidates = np.empty((upper + 2, len(rows)), np.uint64)
        candidates[0] = first(len(matching))
        self._arrays = matching, rows, cores, leaves, candidates, np.empty(upper + 1, np.int64)

    def advance(self, work: int) -> bool:
        """Whether no star larger than `state[BEST]` is left. The caller may raise that between slices."""
        return _advance(*self._arrays, self.best, self.state, work)


@kernel
def _advance(
    matching: Words,
    rows: Words,
    cores: Words,
    leaves: Words,
    candidates: Words,
    chosen: Indices,
    best: Indices,
    state: Indices,
    work: int,
) -> bool:
    depth = state[DEPTH]
    while depth >= 0 and work > 0:
        left, literal = 0, -1
        for w in range(len(rows)):
            left += popcount(candidates[depth, w])
            if literal < 0 and candidates[depth, w]:
                literal = 64 * w + lowest(candidates[depth, w])
        if literal < 0 or depth + left <= state[BEST]:
            depth -= 1
            continue
        work -= 20 + (left + depth * len(rows)) * cores.shape[1]
        candidates[depth, literal >> 6] ^= bit(literal)
        chosen[depth] = literal
        if depth == state[BEST]:
            state[BEST] += 1
            for j in range(depth + 1):
                best[j] = chosen[j]
        for w in range(cores.shape[1]):
            match = matching[literal, w]
            cores[depth + 1, w] = cores[depth, w] & match
            leaves[depth + 1, w] = (leaves[depth, w] & match) | (cores[depth, w] & ~match)
        for w in range(len(rows)):
            candidates[depth + 1, w] = candidates[depth, w]
        missing = state[BEST] - depth
        if (
            _sift(
                matching,
                rows,
                cores[depth + 1],
                leaves[depth + 1],
                candidates[depth + 1],
                chosen,
                depth + 1,
                missing,
            )
            >= missing
        ):
            depth += 1
    state[DEPTH] = depth
    return bool(depth < 0)


@helper
def _sift(matching, rows, core, leaves, candidates, chosen, depth, missing):
    size = left = 0
    for w in range(len(core)):
        size += popcount(core[w])
    if size <= missing:
        return 0
    for v in range(len(rows)):
        kept = pending = candidates[v]
        while pending:
            literal, inside = 64 * v + lowest(pending), 0
            pending &= pending - ONE
            for w in range(len(core)):
                inside += popcount(core[w] & matching[literal, w])
            kept ^= bit(literal) * np.uint64((inside < missing) | (inside == size))
        candidates[v] = kept
        left += popcount(kept)
    for j in range(depth):
        if left < missing:
            break
        for v in range(len(rows)):
            unmatched = candidates[v]
            for w in range(len(core)):
                own = leaves[w] & ~matching[chosen[j], w]
                while own and unmatched:
                    unmatched &= ~rows[v, 64 * w + lowest(own)]
                    own &= own - ONE
                if not unmatched:
                    break
            candidates[v] ^= unmatched
            left -= popcount(unmatched)
    return left
