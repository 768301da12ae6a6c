"""Proofs that hold on every domain and for all distributions, or small counterexamples."""

from mdlverify.prove.distributions import Distribution, Distributions
from mdlverify.prove.prover import Result, Status, prove
from mdlverify.prove.regions import Classifier, Region, classifiers, disagreement, region
from mdlverify.prove.statement import Statement
from mdlverify.prove.terms import Formula, Term, all_of, any_of, maximum, minimum, parameter, parameters
from mdlverify.prove.valuation import Valuation

__all__ = [
    "Classifier",
    "Distribution",
    "Distributions",
    "Formula",
    "Region",
    "Result",
    "Statement",
    "Status",
    "Term",
    "Valuation",
    "all_of",
    "any_of",
    "classifiers",
    "disagreement",
    "maximum",
    "minimum",
    "parameter",
    "parameters",
    "prove",
    "region",
]
