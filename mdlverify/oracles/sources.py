"""The metered oracles behind an Env: the true distributions, or a view of another oracle."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from mdlverify.model import Law, Marginals
from mdlverify.model.exact import Array
from mdlverify.oracles.sampling import Sampler, Which, uniforms
from mdlverify.oracles.session import Session
from mdlverify.oracles.trace import ASKED, DRAWN, PLUS, Trace
from mdlverify.oracles.views import View

# The gate runs one case hundreds of times.
_SAMPLERS: WeakKeyDictionary[Marginals, Sampler] = WeakKeyDictionary()


def sampler_of(marginals: Marginals) -> Sampler:
    if marginals not in _SAMPLERS:
        _SAMPLERS[marginals] = Sampler(marginals.matrix)
    return _SAMPLERS[marginals]


class Oracle(ABC):
    """Writes all that it serves to its trace. The trace keeps the arrays, so nobody may change them."""

    def __init__(self, law: Law, session: Session, trace: Trace) -> None:
        self.law, self.session, self.trace = law, session, trace

    @abstractmethod
    def _examples(self, which: Which, sizes: int | Array) -> Array: ...

    @abstractmethod
    def _labels(self, which: Which, asked: Array) -> Array: ...

    def examples(self, which: Which, sizes: int | Array) -> Array:
        drawn = self._examples(which, sizes)
        self.trace.queries().add(DRAWN, which, drawn)
        return drawn

    def labels(self, which: Which, asked: Array) -> Array:
        plus = self._labels(which, asked)
        queries = self.trace.queries()
        queries.add(ASKED, which, asked)
        queries.add(PLUS, which, plus)
        return plus

    def example(self, i: int) -> int:
        return int(self.examples(i, 1).argmax())

    def label(self, i: int, x: int) -> int:
        asked = np.zeros(self.law.bias.numerators.shape[1], dtype=np.int64)
        asked[x] = 1
        return 1 if self.labels(i, asked)[x] else -1


class ViewOracle(Oracle):
    def __init__(self, parent: Oracle, view: View, law: Law, trace: Trace) -> None:
        super().__init__(law, parent.session, trace)
        self._parent, self._view = parent, view

    def _examples(self, which: Which, sizes: int | Array) -> Array:
        return self._view.examples(self._parent, which, sizes)

    def _labels(self, which: Which, asked: Array) -> Array:
        return self._view.labels(self._parent, which, asked)


class TrueOracle(Oracle):
    def __init__(self, law: Law, session: Session, trace: Trace) -> None:
        super().__init__(law, session, trace)
        self._sampler = sampler_of(law.marginals)
        self._singles: dict[int, Iterator[int]] = {}

    def _examples(self, which: Which, sizes: int | Array) -> Array:
        return self._sampler.counts(self.session.example_rng, which, sizes)

    def _labels(self, which: Which, asked: Array) -> Array:
        if self.law.noiseless:
            return np.asarray(asked * self.law.certainly_plus[which])
        return self.session.label_rng.binomial(asked, self.law.p_plus[which])

    # Single queries are buffered, since many learners make millions of them.

    @cached_property
    def _coins(self) -> Iterator[float]:
        return uniforms(self.session.label_rng)

    def example(self, i: int) -> int:
        if i not in self._singles:
            self._singles[i] = self._sampler.singles(self.session.example_rng, i)
        x = next(self._singles[i])
        self.trace.queries().singles[DRAWN, i, x] += 1
        return x

    def label(self, i: int, x: int) -> int:
        singles = self.trace.queries().singles
        singles[ASKED, i, x] += 1
        if next(self._coins) < self.law.p_plus.item(i, x):
            singles[PLUS, i, x] += 1
            return 1
        return -1
