"""Premises with a conclusion, and the names that they use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from mdlverify import limits
from mdlverify.errors import InputError
from mdlverify.prove.distributions import Distributions
from mdlverify.prove.nodes import Node, descendants, require
from mdlverify.prove.terms import Formula, spread

CELLS = 4096  # 2^(classifiers + regions) × k × (1 + corrupted and surrogate laws)


class Statement:
    """For all domains, distributions, classifiers, regions and parameters: `given` implies `conclusion`."""

    def __init__(self, conclusion: Formula, *, given: Formula | Iterable[Formula] = ()) -> None:
        self.conclusion = require(conclusion, Formula, "the conclusion")
        self.premises = tuple(
            require(premise, Formula, f"premise {number}")
            for number, premise in enumerate(spread((given,)), 1)
        )
        nodes = descendants([*self.premises, conclusion])
        self.classifiers = _names(nodes, "classifier")
        self.regions = _names(nodes, "region")
        self.parameters = _names(nodes, "parameter")
        # The unknown laws besides D. An imputed law is a function of the others.
        self.laws = tuple(node for node in nodes if node.operation in ("corrupted", "surrogate"))
        sizes = sorted({node.k for node in nodes if isinstance(node, Distributions)})
        if len(sizes) > 1:
            raise InputError(
                f"the statement mixes k = {sizes[0]} with k = {sizes[1]}; use one Distributions(k)"
            )
        # A statement on parameters alone has no distributions at all.
        self.k = sizes[0] if sizes else int(bool(self.classifiers or self.regions))
        for name, count in Counter(law.detail for law in self.laws).items():
            if count > 1:
                raise InputError(f"{count} laws are called {name!r}; reuse one, or give each its own `name`")
        names = len(self.classifiers) + len(self.regions)
        limits.require_at_most(names, CELLS.bit_length() - 1, "classifiers and regions")
        self.cells: int = 2**names
        limits.require_at_most(
            self.cells * self.k * (1 + len(self.laws)),
            CELLS,
            f"cells (2^{names} for the classifiers and regions, in each distribution of each unknown law)",
        )

    def __repr__(self) -> str:
        return "\n".join([*(f"given {premise}" for premise in self.premises), f"then  {self.conclusion}"])

    def assuming(self, given: Formula | Iterable[Formula]) -> Statement:
        """The same statement with more premises."""
        more = spread((given,))
        return Statement(self.conclusion, given=[*self.premises, *more]) if more else self

    def smtlib(self) -> str:
        """The query in SMT-LIB 2. It is satisfiable exactly if the statement has a counterexample."""
        from mdlverify.prove.encoding import Encoding

        return Encoding(self).script()


def _names(nodes: Iterable[Node], operation: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(node.detail for node in nodes if node.operation == operation))
