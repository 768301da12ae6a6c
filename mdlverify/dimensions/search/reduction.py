"""Packing a class into bitsets, without the rows and columns that cannot change either number."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdlverify.dimensions.arguments import Labels
from mdlverify.dimensions.search.bits import NONE, ONE, Indices, Words, kernel, popcount, words_for

_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Reduced(NamedTuple):
    """A class with distinct rows, and columns that are neither constant, equal nor complementary."""

    agreeing: Words  # per point, the set of rows that label it as the reference row does
    sizes: Indices  # of those sets
    points: Indices  # the caller's column of each point
    rows: Indices  # the caller's index of each row


def reduce(labels: Labels, reference: int) -> Reduced:
    height, width = labels.shape
    frozen = labels.view()
    frozen.setflags(write=False)  # numba would compile once more for a writable array
    by_word = np.zeros((words_for(height), width), np.uint64)
    _pack(frozen, reference, by_word)
    columns = by_word.T.copy()
    rows = (_sizes_of_distinct(transposed(columns, height)) >= 0).nonzero()[0]
    if len(rows) < height:
        by_word = transposed(transposed(columns, height).T[rows], width)
        columns = by_word.T.copy()
    sizes = _sizes_of_distinct(by_word)
    points = ((sizes > 0) & (sizes < len(rows))).nonzero()[0]
    return Reduced(columns.take(points, axis=0), sizes[points], points, rows)


def transposed(sets: Words, elements: int) -> Words:
    """Entry [w, e] is word w of the set of those i for which `sets[i]` holds element e."""
    result = np.empty((words_for(len(sets)), elements), np.uint64)
    _transpose(np.ascontiguousarray(sets), result, np.empty(64, np.uint64))
    return result


def _sizes_of_distinct(by_word: Words) -> Indices:
    """The size of each set `by_word[:, i]`, or −1 if it repeats an earlier one."""
    count = by_word.shape[1]
    sizes = np.zeros(count, np.int64)
    _count_distinct(by_word, sizes, np.zeros(count, np.uint64), np.zeros(2 << count.bit_length(), np.int64))
    return sizes


@kernel
def _pack(labels: Labels, reference: int, by_word: Words) -> None:
    for row in range(labels.shape[0]):
        shift = np.uint64(row & 63)
        for point in range(labels.shape[1]):
            by_word[row >> 6, point] |= np.uint64(labels[row, point] == labels[reference, point]) << shift


@kernel
def _transpose(sets: Words, result: Words, block: Words) -> None:
    """Works on 64 × 64 bits at a time, exchanging ever smaller off-diagonal squares."""
    for out in range(result.shape[0]):
        for word in range(sets.shape[1]):
            for i in range(64):
                block[i] = sets[64 * out + i, word] if 64 * out + i < len(sets) else NONE
            side, mask = 32, np.uint64(0xFFFFFFFF)
            while side:
                for pair in range(32):
                    i = pair + (pair & -side)
                    moved = ((block[i] >> np.uint64(side)) ^ block[i + side]) & mask
                    block[i] ^= moved << np.uint64(side)
                    block[i + side] ^= moved
                side >>= 1
                mask ^= mask << np.uint64(side)
            for i in range(64):
                if 64 * word + i < result.shape[1]:
                    result[out, 64 * word + i] = block[i]


@kernel
def _count_distinct(by_word: Words, sizes: Indices, hashes: Words, table: Indices) -> None:
    """`table` is an open hash table of indices + 1. A hash only finds the sets worth comparing in full."""
    for word in range(len(by_word)):
        for i in range(len(sizes)):
            sizes[i] += popcount(by_word[word, i])
            mixed = (hashes[i] ^ by_word[word, i] ^ (by_word[word, i] >> np.uint64(32))) * _MIXER
            hashes[i] = (mixed ^ (mixed >> np.uint64(29))) + ONE
    for i in range(len(sizes)):
        slot = np.int64(hashes[i]) & (len(table) - 1)
        while table[slot] and sizes[i] >= 0:
            other, word = table[slot] - 1, 0
            if hashes[other] == hashes[i]:
                while word < len(by_word) and by_word[word, other] == by_word[word, i]:
                    word += 1
            if word == len(by_word):
                sizes[i] = -1
            slot = (slot + 1) & (len(table) - 1)
        if sizes[i] >= 0:
            table[slot] = i + 1
