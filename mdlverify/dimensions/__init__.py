"""VC dimension and star number of a finite class: an exact search, with Z3 as an independent checker."""

from mdlverify.dimensions.confirmation import confirm, smtlib, z3_star_number, z3_vc_dimension
from mdlverify.dimensions.measure import star_number, vc_dimension
from mdlverify.dimensions.result import Dimension, Disagreement

__all__ = [
    "Dimension",
    "Disagreement",
    "confirm",
    "smtlib",
    "star_number",
    "vc_dimension",
    "z3_star_number",
    "z3_vc_dimension",
]
