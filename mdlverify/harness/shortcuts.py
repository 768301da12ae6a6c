"""Long steps for the shrinker, chosen from the exact errors and from what the learner returned."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from mdlverify.harness.sketch import Sketch
from mdlverify.model import Instance, Mixture, Output
from mdlverify.model.exact import Array

_FEW_CELLS = 24
_ZOOMED_CELLS = 1000


def shortcuts(sketch: Sketch, instance: Instance, output: Output | None) -> Iterator[Sketch]:
    """`instance` is the sketch's own, and `output` is from a run that failed on it."""
    size, losses = len(sketch.matrix), instance.losses.numerators
    blamed = [output] if isinstance(output, int) else output.weights if isinstance(output, Mixture) else ()
    harmless = instance.epsilon_optimal(sketch.epsilon)
    distinct = np.unique(sketch.matrix, axis=0, return_index=True)[1].tolist()
    for rows in (blamed, set(range(size)) - harmless, distinct):
        if 1 < len(kept := sorted({instance.best, *rows})) < size:
            yield sketch.with_hypotheses(kept)
    telling = np.flatnonzero((losses != losses[0]).any(axis=0)).tolist()
    if 0 < len(telling) < instance.k:
        yield sketch.with_distributions(telling)
    if sketch.mass.size <= _ZOOMED_CELLS:  # most learners run faster at a larger ε
        for epsilon in (Fraction(1, n) for n in (2, 4, 16, 64) if n * sketch.epsilon <= Fraction(1, 2)):
            yield replace(sketch.zoomed(epsilon / sketch.epsilon), epsilon=epsilon)
            yield _magnified(sketch, epsilon / sketch.epsilon)
    if instance.k > 2:
        (average,) = instance.mixed([1] * instance.k).distributions
        mass, p_plus = (np.array([row], dtype=object) for row in average[1:])
        yield (pooled := replace(sketch.with_distributions([0]), mass=mass, p_plus=p_plus))
        yield replace(
            pooled, epsilon=sketch.epsilon / instance.k
        )  # a learner then draws about as much as before


def _magnified(sketch: Sketch, factor: Fraction) -> Sketch:
    """ε, and every mass and chance of a label that is small enough, times the factor."""

    def grown(values: Array) -> Array:
        return np.where(values * factor <= 1, values * factor, values)

    p_plus = np.where(2 * sketch.p_plus < 1, grown(sketch.p_plus), 1 - grown(1 - sketch.p_plus))
    return replace(
        sketch, mass=grown(sketch.mass), p_plus=p_plus, epsilon=sketch.epsilon * factor
    ).topped_up()


def larger_deltas(sketch: Sketch) -> Iterator[Sketch]:
    """A failure that is frequent at a larger δ takes far fewer runs to judge."""
    deltas = (Fraction(1, n) for n in (10, 20, 100, 1000))
    return (replace(sketch, delta=delta) for delta in deltas if delta > sketch.delta)


def nearby_fractions(sketch: Sketch) -> Iterator[Sketch]:
    """ε, one mass or one label probability moved to a round number nearby, coarsest first."""
    inverse = math.ceil(1 / sketch.epsilon)
    for unit in (10**power for power in reversed(range(len(str(inverse))))):
        yield replace(sketch, epsilon=Fraction(1, -(-inverse // unit) * unit))
    if sketch.mass.size > _FEW_CELLS:
        return
    cells = list(zip(*np.nonzero(sketch.mass), strict=True))
    for grid in (10**power * lead for power in range(9) for lead in (1, 2, 5)):
        for cell in cells:
            for name in ("p_plus", "mass"):
                if (value := getattr(sketch, name)[cell]).denominator <= max(grid, 20):
                    continue
                for units in (value * grid // 1, value * grid // 1 + 1):
                    changed = getattr(sketch, name).copy()
                    changed[cell] = Fraction(units, grid)
                    yield replace(sketch, **{name: changed}).topped_up()
