"""Classes to measure, and the two definitions by brute force."""

import json
from itertools import combinations

import numpy as np
from hypothesis import strategies as st

from mdlverify.dimensions import star_number, vc_dimension
from mdlverify.formats.matrix import load_class
from tests.commands import INSTANCES

CLASSES = INSTANCES / "classes"
ANSWERS = json.loads((CLASSES / "answers.json").read_text())
QUESTIONS = "vc", "star", "star_at_row0"
KNOWN = [(name, q) for name, answer in ANSWERS.items() for q in QUESTIONS if answer[q] is not None]
OPEN = [(name, q) for name, answer in ANSWERS.items() for q in QUESTIONS if answer[q] is None]


def stored(name):
    return load_class(CLASSES / f"{name}.txt")


def shuffled(name, seed=0):
    """A stored class in another order, and the place of its row 0."""
    matrix, random = stored(name), np.random.default_rng(seed)
    rows = random.permutation(len(matrix))
    return matrix[np.ix_(rows, random.permutation(matrix.shape[1]))], int(rows.argmin())


def answer(question, matrix, row0=0, seconds=None):
    if question == "vc":
        return vc_dimension(matrix, seconds=seconds)
    return star_number(matrix, centre=None if question == "star" else row0, seconds=seconds)


def thresholds(points):
    return np.tri(points + 1, points, -1, dtype=np.int8)


def intervals(points):
    steps = thresholds(points)
    return np.array([steps[0], *(high - low for low, high in combinations(steps, 2))])


def at_most(ones, points):
    sets = (chosen for size in range(ones + 1) for chosen in combinations(range(points), size))
    return np.array([[x in chosen for x in range(points)] for chosen in sets], dtype=np.int8)


def parities(bits):
    return np.bitwise_count(np.bitwise_and.outer(*[np.arange(1 << bits)] * 2)) & 1


def neighbourhoods(vertices, edges):
    matrix = np.eye(vertices, dtype=np.int8)
    matrix[edges[:, 0], edges[:, 1]] = matrix[edges[:, 1], edges[:, 0]] = 1
    return matrix


@st.composite
def matrices(draw, most_rows=24, most_points=8):
    """Entries come from a seed: Hypothesis's own lists are mostly too regular to have large dimensions."""
    shape = draw(st.integers(1, most_rows)), draw(st.integers(1, most_points))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    return (random.random(shape) < draw(st.sampled_from([0.5, 0.25, 0.1]))).astype(np.int8)


def brute_vc(matrix):
    return _largest(matrix, lambda bits, patterns: len(set(patterns)) == 1 << len(bits))


def brute_star(matrix, centre=None):
    def is_star(bits, patterns):
        seen = set(patterns)
        return any(all(c ^ b in seen for b in bits) for c in (seen if centre is None else [patterns[centre]]))

    return _largest(matrix, is_star)


def _largest(matrix, holds):
    """Both properties pass to subsets, so it is enough to extend the sets that have them."""
    rows = [sum(int(label > 0) << x for x, label in enumerate(row)) for row in matrix]
    singles = [1 << x for x in range(len(matrix[0]))]
    level, size = [()], -1
    while level:
        larger = [(*bits, b) for bits in level for b in singles if b > sum(bits)]
        masks = map(sum, larger)
        level = [
            bits for bits, mask in zip(larger, masks, strict=True) if holds(bits, [r & mask for r in rows])
        ]
        size += 1
    return size
