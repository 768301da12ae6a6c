"""Growth exponents, and the label complexities of Zhang and Zhou to hold them against."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdlverify.model import Case
from mdlverify.sweeps.grid import Axis
from mdlverify.sweeps.result import Growth, Row


class Shape(NamedTuple):
    """A label complexity without its constant and hidden logarithms. The classes are finite: d is ln|H|."""

    formula: str
    source: str
    at: Callable[[Case], float]


def _d(case: Case) -> float:
    return max(1, math.log(case.size))


def _theta(case: Case) -> float:
    return max(1, float(case.theta))


def _log(case: Case) -> float:
    return math.log1p(1 / case.epsilon)


def _two_stages(case: Case, capacity: float) -> float:
    noise = 0 if case.epsilon >= 100 * case.nu else float(case.nu / case.epsilon)
    return _theta(case) * capacity * (_log(case) + noise**2) + case.k * noise / case.epsilon


def _on_the_average(case: Case) -> float:
    average = Case(case.instance.mixed([1] * case.k), case.epsilon / case.k, case.delta)
    return _theta(average) * _d(case) * _log(average)


_PASSIVE = Shape("(d+k)/ε", "Section 1", lambda case: (_d(case) + case.k) / case.epsilon)
SHAPES = {
    "algorithm1": Shape(
        "θ(d+k) ln(1/ε)", "Table 2", lambda case: _theta(case) * (_d(case) + case.k) * _log(case)
    ),
    "algorithm2": Shape(
        "θ(d+k)(ln(1/ε) + ν²/ε²) + kν/ε²", "Table 2", lambda case: _two_stages(case, _d(case) + case.k)
    ),
    "algorithm2-proper": Shape(
        "θkd(ln(1/ε) + ν²/ε²) + kν/ε²",
        "Table 2, kd for d+k",
        lambda case: _two_stages(case, _d(case) * case.k),
    ),
    "algorithm4": Shape("s ln(1/ε)", "Table 2", lambda case: max(1, case.star_number) * _log(case)),
    "average-cal": Shape("θ_avg(ε/k) d ln(k/ε)", "Section 4", _on_the_average),
    "hedge": Shape(
        "(d+k)(ν+ε)/ε²",
        "Section 1.1",
        lambda case: (_d(case) + case.k) * (case.nu + case.epsilon) / case.epsilon**2,
    ),
    "minimax": Shape("kd/ε²", "Section 1, ν ≤ 1", lambda case: case.k * _d(case) / case.epsilon**2),
    "minimax-passive": Shape("kd/ε", "Section 1, ν ≤ ε", lambda case: case.k * _d(case) / case.epsilon),
    "halve": _PASSIVE,
    "vote": _PASSIVE,
    "vote-projected": _PASSIVE,
}


def power_law(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, float]:
    """The least-squares slope of ln y on ln x, and the half-width of its 95% Student interval."""
    from scipy.special import stdtrit

    x, y = (logs - logs.mean() for logs in (np.log(xs), np.log(ys)))
    slope, freedom = x @ y / (x @ x), len(x) - 2
    residuals = y - slope * x
    return float(slope), float(stdtrit(freedom, 0.975) * np.sqrt(residuals @ residuals / freedom / (x @ x)))


def growth_of(rows: Sequence[Row], cases: Sequence[Case], over: Axis, shape: Shape | None) -> Growth | None:
    """Fitted to the rows that the learner promised, if at least three of them took labels."""
    kept = [(row, case) for row, case in zip(rows, cases, strict=True) if row.promised and row.labels]
    xs = [float(1 / row.value if over == "epsilon" else row.value) for row, _ in kept]
    if len(set(xs)) < 3:
        return None
    exponent, margin = power_law(xs, [float(row.labels or 0) for row, _ in kept])
    found = Growth(rows[0].learner, exponent, exponent - margin, exponent + margin, len(kept))
    if shape is None:
        return found
    expected, _ = power_law(xs, [float(shape.at(case)) for _, case in kept])
    return replace(found, shape=shape.formula, source=shape.source, shape_exponent=expected)
