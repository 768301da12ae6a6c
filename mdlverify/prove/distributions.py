"""k unknown distributions of points and labels, and the laws derived from them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral

from mdlverify import limits
from mdlverify.errors import InputError
from mdlverify.prove.nodes import Node, name_text, require
from mdlverify.prove.regions import Classifier, Region
from mdlverify.prove.terms import Term, Value, term


class Distributions(Node):
    """D_1, …, D_k, each with its own marginal and its own label law. `D[0]` is D_1.

    `error`, `rho` and `mass` are maxima over the k distributions, as in the papers.
    """

    described = "a family of distributions"
    k: int

    def __init__(self, k: int) -> None:
        if not isinstance(k, Integral) or isinstance(k, bool) or k < 1:
            raise InputError(f"k must be a positive integer, not {k!r}")
        limits.require_at_most(k, limits.DISTRIBUTIONS, "distributions")
        super().__init__("given", (), "D")
        self.k = int(k)

    def __len__(self) -> int:
        return self.k

    def __iter__(self) -> Iterator[Distribution]:
        return (Distribution(self, index) for index in range(self.k))

    def __getitem__(self, index: int) -> Distribution:
        if not isinstance(index, Integral) or not -self.k <= index < self.k:
            raise InputError(f"{self}[{index!r}]: the distributions are {self}[0] to {self}[{self.k - 1}]")
        return Distribution(self, int(index) % self.k)

    def error(self, classifier: Classifier) -> Term:
        """L(h) = max_i L_i(h)."""
        return Term("max", (each.error(classifier) for each in self), f"L({classifier}{_on(self)})")

    def rho(self, first: Classifier, second: Classifier) -> Term:
        """ρ(h, g) = max_i ρ_i(h, g)."""
        return Term("max", (each.rho(first, second) for each in self), f"ρ({first}, {second}{_on(self)})")

    def mass(self, region: Region) -> Term:
        """max_i Pr_i[region]."""
        return Term("max", (each.mass(region) for each in self), f"Pr[{region}{_on(self)}]")

    def imputed(self, labels: Classifier, *, outside: Region, name: str = "imputed") -> Distributions:
        """Eq. (1): the same marginals, with the labels of a classifier outside a region."""
        operands = require(labels, Classifier, "the imputed labels"), require(outside, Region, "`outside`")
        return _Derived("imputed", self, operands, name)

    def corrupted(self, level: Value, *, name: str = "corrupted") -> Distributions:
        """Any laws with the same marginals, whose Pr[y = +1 | x] is off by at most `level` at every point.

        A number keeps a statement linear; a parameter makes it nonlinear.
        """
        bound = term(level)
        if bound.operation == "number" and not 0 <= bound.detail <= 1:
            raise InputError(f"a corruption level lies between 0 and 1, not {bound}")
        return _Derived("corrupted", self, [bound], name)

    def surrogate(self, *, same_on: Region, name: str = "surrogate") -> Distributions:
        """Any distributions that equal these on a region. Elsewhere both masses and labels may differ."""
        return _Derived("surrogate", self, [require(same_on, Region, "`same_on`")], name)


class _Derived(Distributions):
    def __init__(self, operation: str, parent: Distributions, operands: Iterable[Node], name: str) -> None:
        Node.__init__(self, operation, (parent, *operands), name_text(name, "a law"), detail=name)
        self.k = parent.k


@dataclass(frozen=True, eq=False)
class Distribution:
    """One member of a family."""

    family: Distributions
    index: int

    def __repr__(self) -> str:
        return f"{self.family}[{self.index}]"

    def error(self, classifier: Classifier) -> Term:
        """L_i(h) = Pr_i[h(x) ≠ y]."""
        require(classifier, Classifier, "the argument of `error`")
        return self._measure("error", [classifier], f"L_{self.index + 1}({classifier}{_on(self.family)})")

    def rho(self, first: Classifier, second: Classifier) -> Term:
        """ρ_i(h, g) = Pr_i[h(x) ≠ g(x)]."""
        pair: list[Node] = [require(each, Classifier, "each argument of `rho`") for each in (first, second)]
        return self._measure("rho", pair, f"ρ_{self.index + 1}({first}, {second}{_on(self.family)})")

    def mass(self, region: Region) -> Term:
        """Pr_i[x ∈ region]."""
        require(region, Region, "the argument of `mass`")
        return self._measure("mass", [region], f"Pr_{self.index + 1}[{region}{_on(self.family)}]")

    def _measure(self, operation: str, operands: list[Node], text: str) -> Term:
        return Term(operation, (self.family, *operands), text, detail=self.index)


def _on(family: Distributions) -> str:
    return "" if family.operation == "given" else f"; {family}"
