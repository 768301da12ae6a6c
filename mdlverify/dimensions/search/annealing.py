"""A star that lets literals in and evicts those in their way. See `starring` for the terms."""

from __future__ import annotations

import numpy as np

from mdlverify.dimensions.search.bits import NONE, Indices, Words, bit, first, helper, kernel, lowest

SIZE, BEST = range(2)  # of `state`
LITERAL, LEAF, EVICTED = range(3)  # of `members`
CORE, LEAVES = range(2)  # of `layers`


class Walk:
    """A star that changes by one literal at a time, and the largest it has been."""

    def __init__(self, matching: Words, height: int, upper: int) -> None:
        self._state = np.zeros(2, np.int64)
        self._members = np.empty((3, upper + 1), np.int64)
        self._best = np.empty(upper + 1, np.int64)
        self._arrays = matching, first(height), np.empty((2, matching.shape[1]), np.uint64)

    def offer(self, literals: Indices, evictions: Indices) -> None:
        """Let each literal in if that evicts no more members than its entry in `evictions` allows."""
        _offer(*self._arrays, self._members, self._best, self._state, literals, evictions)

    def restart(self, literals: Indices) -> None:
        """Become the star that takes these literals greedily."""
        self._state[SIZE] = 0
        self.offer(literals, np.zeros(len(literals), np.int64))

    @property
    def literals(self) -> Indices:
        return self._members[LITERAL, : self._state[SIZE]]

    @property
    def rows(self) -> Indices:
        """A leaf for each literal, then a centre."""
        return self._members[LEAF, : self._state[SIZE] + 1]

    @property
    def best(self) -> Indices:
        return self._best[: self._state[BEST]]


@kernel
def _offer(
    matching: Words,
    everything: Words,
    layers: Words,
    members: Indices,
    best: Indices,
    state: Indices,
    literals: Indices,
    evictions: Indices,
) -> None:
    size = state[SIZE]
    _rebuild(matching, everything, layers, members, size)
    for turn in range(len(literals)):
        literal, allowed = literals[turn], evictions[turn]
        centres = leaves = NONE
        for w in range(len(everything)):
            centres |= layers[CORE, w] & matching[literal, w]
            leaves |= layers[CORE, w] & ~matching[literal, w]
        if not centres or not (leaves or allowed):
            continue
        evicted, donor = 0, -1
        for j in range(size):
            leaf = members[LEAF, j]
            if matching[literal, leaf >> 6] & bit(leaf):
                continue
            if members[LITERAL, j] == literal:
                evicted = allowed + 1
            elif not _find_leaf(matching, layers, members, j, literal):
                members[EVICTED, evicted] = j
                evicted += 1
            elif donor < 0 or (turn + j) & 1:
                donor = j
            if evicted > allowed:
                break
        if evicted > allowed or not (leaves or evicted or donor >= 0):
            continue
        if not (leaves or evicted):  # an evicted member's leaves join the core, where the newcomer takes one
            members[EVICTED, 0], evicted = donor, 1
        for e in range(evicted - 1, -1, -1):
            size -= 1
            j = members[EVICTED, e]
            members[LITERAL, j], members[LEAF, j] = members[LITERAL, size], members[LEAF, size]
        if evicted:
            _rebuild(matching, everything, layers, members, size)
        members[LITERAL, size] = literal
        _join(matching, layers, literal)
        for w in range(len(everything)):
            own = layers[LEAVES, w] & ~matching[literal, w]
            if own:
                members[LEAF, size] = 64 * w + lowest(own)
                break
        size += 1
        if size > state[BEST]:
            state[BEST] = size
            for j in range(size):
                best[j] = members[LITERAL, j]
    state[SIZE] = size
    for w in range(len(everything)):
        if layers[CORE, w]:
            members[LEAF, size] = 64 * w + lowest(layers[CORE, w])
            break


@helper
def _find_leaf(matching: Words, layers: Words, members: Indices, j: int, literal: int) -> bool:
    """Give member j a leaf that matches the literal, if it has one."""
    for w in range(layers.shape[1]):
        own = layers[LEAVES, w] & ~matching[members[LITERAL, j], w] & matching[literal, w]
        if own:
            members[LEAF, j] = 64 * w + lowest(own)
            return True
    return False


@helper
def _join(matching: Words, layers: Words, literal: int) -> None:
    for w in range(layers.shape[1]):
        match = matching[literal, w]
        layers[LEAVES, w] = (layers[LEAVES, w] & match) | (layers[CORE, w] & ~match)
        layers[CORE, w] &= match


@helper
def _rebuild(matching: Words, everything: Words, layers: Words, members: Indices, size: int) -> None:
    for w in range(len(everything)):
        layers[CORE, w], layers[LEAVES, w] = everything[w], NONE
    for j in range(size):
        _join(matching, layers, members[LITERAL, j])
