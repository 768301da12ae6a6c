"""Families in which the planted hypothesis makes no mistake. Noise is added to them afterwards."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mdlverify.model.exact import Array
from mdlverify.strategies.draft import Aim, Draft, zeros


def _star(leaves: int) -> Array:
    return np.eye(leaves + 1, leaves, -1, dtype=bool)


def _chain(links: int) -> Array:
    return np.tri(links + 1, links, -1, dtype=bool)


def _placed(aim: Aim, differs: Array, masses: Array | list[int] | int) -> Draft:
    """The same masses in every distribution, or in one only, so that the others teach nothing."""
    mass = zeros(aim, differs.shape[1])
    style = aim.random.randrange(4)
    mass[(slice(None), 0, 0, aim.random.randrange(aim.k))[style]] = masses
    return Draft.noiseless(differs, mass).filled(aim)


def needles(aim: Aim) -> Draft:
    """A star: each rival errs on one point of its own, whose mass is the gap."""
    room = aim.unit // aim.gap
    if aim.random.randrange(2):
        return _placed(aim, _star(aim.size(room)), aim.gap)
    # Theorem 5's shape: every distribution has its own leaves.
    each = aim.size(min(room, 256 // aim.k))
    mass = zeros(aim, aim.k * each)
    mass[np.arange(aim.k * each) // each, np.arange(aim.k * each)] = aim.gap
    return Draft.noiseless(_star(aim.k * each), mass).filled(aim)


def dust(aim: Aim) -> Draft:
    """Many points, each too light to matter, on which rivals err together."""
    points = 2 * aim.size(128)
    differs = _chain(points) if aim.random.randrange(3) == 2 else _chain(1).repeat(points, axis=1)
    return _placed(aim, differs, min(aim.unit // points, -(-aim.gap // points)))


def cube(aim: Aim) -> Draft:
    """Every labelling of d points. A learner that misses a fraction of them fails, as in the VC bound."""
    d = min(8, 1 + aim.size(8))
    differs = (np.arange(1 << d)[:, None] >> np.arange(d) & 1).astype(bool)
    fatal = aim.random.randint(1, (d + 1) // 2)
    return _placed(aim, differs, min(aim.unit // d, -(-aim.gap // fatal)))


def ladder(aim: Aim) -> Draft:
    """Nested rivals whose distances double, so that one sits on the edge of every ball.

    The distances are powers of two, or multiples of the gap. They may start from a near twin of the best.
    """
    random, distances = aim.random, []
    distance = aim.gap
    if random.randrange(3):
        distance = aim.unit >> random.randint(1, (aim.unit // aim.epsilon).bit_length())
    while distance < aim.unit:
        distances.append(distance)
        distance *= 2
    links = np.diff([0, *(distances or [aim.unit // 2])]).tolist()
    if random.randrange(2):
        links.insert(0, max(1, min(aim.epsilon >> random.choice((2, 6, 8, 9, 12)), aim.unit - sum(links))))
    return _placed(aim, _chain(len(links)), links)


def private_ladders(aim: Aim) -> Draft:
    """Each distribution has nested rivals of its own, which are 1/k as far away on average."""
    distances = [aim.gap << aim.random.choice((0, 0, 2, aim.k.bit_length()))]
    growth = aim.random.choice((2, 4, 16))
    while distances[-1] < aim.unit and aim.k * (len(distances) + 1) <= 64:
        distances.append(distances[-1] * growth)
    links = np.diff(np.array([0, *(min(aim.unit, each) for each in distances)], dtype=object))
    mass, owners = zeros(aim, aim.k * len(links)), np.arange(aim.k).repeat(len(links))
    mass[owners, np.arange(len(owners))] = np.tile(links, aim.k)
    differs = _chain(len(owners)) & (np.append(0, owners)[:, None] == owners)
    return Draft.noiseless(differs, mass).filled(aim)


def haystack(aim: Aim) -> Draft:
    """The largest star that fits, in one distribution or in all: what a union bound over the class is for."""
    return _placed(aim, _star(min(aim.unit // aim.gap, aim.random.choice((64, 256, 256)))), aim.gap)


def _thresholds(aim: Aim, points: int) -> Array:
    return ~_chain(points)


def _intervals(aim: Aim, points: int) -> Array:
    starts, ends = np.triu_indices(points + 1, 1)
    if len(starts) > 64:
        chosen = aim.bulk.choice(len(starts), 64, replace=False)
        starts, ends = starts[chosen], ends[chosen]
    inside = (starts[:, None] <= np.arange(points)) & (np.arange(points) < ends[:, None])
    return np.concatenate([np.zeros((1, points), dtype=bool), inside])


def _random(aim: Aim, points: int) -> Array:
    """Kept small in one direction, or its star number would take too long to find."""
    size = 1 + aim.size(256 if points <= 12 else 16)
    return aim.bulk.random((size, points)) < aim.random.choice((0.5, 0.5, 0.2))


_SHAPES: dict[str, Callable[[Aim, int], Array]] = {
    "thresholds": _thresholds,
    "intervals": _intervals,
    "star": lambda aim, points: _star(points),
    "random": _random,
}


def scattered(aim: Aim) -> Draft:
    """A familiar class under irregular distributions."""
    random, scope = aim.random, aim.scope
    supports: str = scope.supports or random.choice(("shared", "disjoint", "overlapping"))
    points = min(scope.max_points, 1 + aim.size(64))
    if scope.supports == "disjoint":
        points = max(points, aim.k)
    shape: str = scope.shape or random.choice(tuple(_SHAPES))
    matrix = _SHAPES[shape](aim, points)[: scope.max_hypotheses]
    matrix = np.roll(matrix, -random.choice((0, random.randrange(len(matrix)))), axis=0)

    home = np.arange(max(points, aim.k))
    support = np.full((aim.k, points), supports == "shared")
    support[home % aim.k, home % points] = True
    if supports == "overlapping":
        support |= aim.bulk.random(support.shape) < 0.4
    return Draft.noiseless(matrix ^ matrix[0], _masses(aim, support), matrix[0])


def _masses(aim: Aim, support: Array) -> Array:
    """Uniform, irregular, on many scales, or near ε. One point of each support takes what is left."""
    style, shape = aim.random.randrange(4), support.shape
    even = (zeros(aim, 1) + aim.unit) // support.sum(axis=1, keepdims=True)
    if style == 0:
        mass = even + zeros(aim, shape[1])
    elif style == 1:
        weights = aim.bulk.integers(1, 9, shape) * support
        mass = (zeros(aim, 1) + aim.unit) // weights.sum(axis=1, keepdims=True) * weights
    elif style == 2:
        mass = even >> aim.bulk.integers(0, (aim.unit // aim.epsilon).bit_length() + 2, shape)
    else:
        near = np.array([aim.gap, aim.epsilon, aim.gap // 2, 2 * aim.gap], dtype=even.dtype)
        mass = np.minimum(even, near[aim.bulk.integers(0, 4, shape)])
    mass = np.maximum(mass, 1) * support
    mass[np.arange(aim.k), (aim.bulk.random(shape) + support).argmax(axis=1)] += aim.unit - mass.sum(axis=1)
    return np.asarray(mass)


def degenerate(aim: Aim) -> Draft:
    """One point or two; one hypothesis, twins, or opposites."""
    points, size = aim.random.randint(1, 2), aim.random.randint(1, 3)
    differs = np.zeros((size, points), dtype=bool)
    differs[1:] = aim.random.choice((True, False, np.arange(points) == 0))
    mass = zeros(aim, points)
    mass[:] = aim.random.choice(([aim.unit // points], [0, aim.unit][-points:], [aim.unit, 0][:points]))
    return Draft.noiseless(differs, mass)
