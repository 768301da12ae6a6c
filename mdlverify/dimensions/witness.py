"""The definitions, in plain code. Every lower bound passes through here before it is returned."""

from __future__ import annotations

import numpy as np

from mdlverify.dimensions.arguments import Labels
from mdlverify.dimensions.result import Dimension, Disagreement


def check_witness(labels: Labels, result: Dimension) -> Dimension:
    size = result.lower
    shown = labels.take(result.hypotheses, axis=0).take(result.points, axis=1) > 0
    if result.centre is None:
        valid = shown.dot(1 << np.arange(size)).tolist() == list(range(1 << size))
    else:
        differs = shown != (labels[result.centre].take(result.points) > 0)
        valid = len(differs) == np.count_nonzero(differs) == np.count_nonzero(differs.diagonal()) == size
    if not valid or size > result.upper:
        raise Disagreement(f"the witness does not meet the definition: {result}")
    return result
