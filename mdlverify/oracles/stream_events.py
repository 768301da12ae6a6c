"""Facts that stream learners emit for the white-box claims."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mdlverify.model import Case, Hypotheses
from mdlverify.model.exact import Array


class Update(NamedTuple):
    """Robust CAL after round t = 2, 4, 8, …"""

    t: int
    best: int  # ĥ
    space: Hypotheses  # V
    losses: Array  # L̂ of every hypothesis; only those that were in V are read

    def describe(self, case: Case) -> str:
        best = case.instance.hypotheses.names[self.best]
        return f"round {self.t:,}: {best} leads; V holds {len(self.space)} of {case.size}"


class Epoch(NamedTuple):
    """CALruption after its complete epoch l = 1, 2, …"""

    number: int
    estimates: Array  # W(h, h'), for each pair of rows; only h < h' is read
    labels: Array  # D̂, as the mean label of each point; its marginal is the epoch's own
    best: int  # ĥ
    gaps: Array  # Δ̂^l
    query: Array  # q_{l+1}

    def describe(self, case: Case) -> str:
        deepest = np.count_nonzero(np.asarray(self.gaps) <= 0.5**self.number)
        asked = float(case.instance.marginals.matrix[0] @ self.query)
        return (
            f"epoch {self.number}: {case.instance.hypotheses.names[self.best]} leads; its layer holds "
            f"{deepest} of {case.size}; the next epoch queries a mass of {asked:.3g}"
        )


class Unfinished(NamedTuple):
    """The stream ended in CALruption's epoch l. In the first, nothing supports the output."""

    number: int
    played: int
    length: int

    def describe(self, case: Case) -> str:
        effect = (
            "its labels are not used"
            if self.number > 1
            else "no epoch is complete: the output is unsupported"
        )
        return f"epoch {self.number} ends after {self.played:,} of {self.length:,} rounds; {effect}"
