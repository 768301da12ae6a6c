"""The bound for sparse and structured classes: a star takes at most one literal from each chain.

Two literals conflict if every core row that misses one misses the other too, for then the first has no leaf.
A chain is a set of literals that conflict in pairs. See `starring` for the other terms.
"""

from __future__ import annotations

import numpy as np

from mdlverify.dimensions.search.bits import NONE, ONE, Words, bit, helper, lowest, popcount

LONERS, UNCOVERED, JOINABLE, FIRST_CHAIN = range(4)  # of `chains`; a loner is a chain of one


@helper
def prune_rows(
    rows: Words, core: Words, leaves: Words, candidates: Words, compatible: Words, chains: Words, missing: int
) -> bool:
    """Drop the rows that cannot match all the literals still to come, and say whether there were any.

    The cheap first attempt takes each candidate as a chain of its own.
    """
    for v in range(len(candidates)):
        chains[LONERS, v] = candidates[v]
    end = FIRST_CHAIN
    for attempt in range(2 if compatible.size else 1):
        if attempt:
            _find_conflicts(rows, core, candidates, compatible)
            end = _cover(candidates, compatible, chains)
        # A core row may still miss one literal, whose leaf it then is.
        if _drop_rows(rows, core, chains, end, missing - 1) + _drop_rows(rows, leaves, chains, end, missing):
            return True
    return False


@helper
def _find_conflicts(rows: Words, core: Words, candidates: Words, compatible: Words) -> None:
    """Entry [u, l] becomes word u of the set of literals that do not conflict with candidate l."""
    for u in range(len(rows)):
        for literal in range(compatible.shape[1]):
            compatible[u, literal] = NONE
    for w in range(len(core)):
        members = core[w]
        while members:
            row = 64 * w + lowest(members)
            members &= members - ONE
            for v in range(len(rows)):
                missed = candidates[v] & ~rows[v, row]
                while missed:
                    literal = 64 * v + lowest(missed)
                    missed &= missed - ONE
                    for u in range(len(rows)):
                        compatible[u, literal] |= rows[u, row]
    for v in range(len(rows)):
        pending = candidates[v]
        while pending:
            literal = 64 * v + lowest(pending)
            pending &= pending - ONE
            for u in range(len(rows)):
                conflicts = candidates[u] & ~compatible[u, literal]
                while conflicts:
                    compatible[literal >> 6, 64 * u + lowest(conflicts)] &= ~bit(literal)
                    conflicts &= conflicts - ONE


@helper
def _cover(candidates: Words, compatible: Words, chains: Words) -> int:
    """Cover the candidates greedily, and return the index past the last chain."""
    end = FIRST_CHAIN
    for v in range(len(candidates)):
        chains[LONERS, v], chains[UNCOVERED, v] = NONE, candidates[v]
    for start in range(len(candidates)):
        while chains[UNCOVERED, start]:
            head, length = lowest(chains[UNCOVERED, start]), 0
            for v in range(len(candidates)):
                chains[JOINABLE, v], chains[end, v] = chains[UNCOVERED, v], NONE
            for v in range(start, len(candidates)):
                while chains[JOINABLE, v]:
                    literal = 64 * v + lowest(chains[JOINABLE, v])
                    chains[end, v] |= bit(literal)
                    chains[UNCOVERED, v] ^= bit(literal)
                    chains[JOINABLE, v] ^= bit(literal)
                    length += 1
                    for u in range(v, len(candidates)):
                        chains[JOINABLE, u] &= ~compatible[u, literal]
            if length == 1:
                chains[LONERS, start] |= bit(head)
            else:
                end += 1
    return end


@helper
def _drop_rows(rows: Words, members: Words, chains: Words, end: int, least: int) -> int:
    """Remove the rows that match a literal in fewer than `least` chains, and count them."""
    dropped = 0
    for w in range(len(members)):
        pending, failed = members[w], NONE
        while pending:
            row, matched = 64 * w + lowest(pending), 0
            pending &= pending - ONE
            for v in range(len(rows)):
                matched += popcount(rows[v, row] & chains[LONERS, v])
            for chain in range(FIRST_CHAIN, end):
                shared = NONE
                for v in range(len(rows)):
                    shared |= rows[v, row] & chains[chain, v]
                matched += shared != NONE
            failed |= bit(row) * np.uint64(matched < least)
        members[w] ^= failed
        dropped += popcount(failed)
    return dropped
