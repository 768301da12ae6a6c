"""The claims: pure, exact functions of a case and the trace of a run.

A learner lists the ones it promises: `@learner(promises=[claims.keeps_best, claims.spaces_nest])`.
"""

from mdlverify.claims.algorithm1 import (
    algorithm1_claims,
    centres_are_accurate,
    disagreement_shrinks,
    keeps_best,
    passive_steps_succeed,
    space_is_ball,
    spaces_nest,
    stays_near_best,
)
from mdlverify.claims.algorithm2 import algorithm2_claims
from mdlverify.claims.algorithm4 import algorithm4_claims
from mdlverify.claims.core import Claim, Verdict, Witness, claim, inside

__all__ = [
    "Claim",
    "Verdict",
    "Witness",
    "algorithm1_claims",
    "algorithm2_claims",
    "algorithm4_claims",
    "centres_are_accurate",
    "claim",
    "disagreement_shrinks",
    "inside",
    "keeps_best",
    "passive_steps_succeed",
    "space_is_ball",
    "spaces_nest",
    "stays_near_best",
]
