"""Property-based verification of active learners on finite instances."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that `mdlverify --help` and the pytest plugin start quickly.
_NAMES = {
    "adapters": ("pool_based",),
    "api": ("check", "replay", "run"),
    "claims.core": ("Verdict", "Witness", "claim"),
    "dimensions": ("star_number", "vc_dimension"),
    "errors": ("InputError",),
    "formats": ("load", "save"),
    "harness.learner": ("Learner", "learner"),
    "harness.results": ("Report",),
    "harness.run": ("Run",),
    "lower_bounds": ("Family", "certify", "load_family", "make", "verify"),
    "model": ("Abstaining", "Case", "Instance", "Mixture"),
    "oracles.env": ("Env",),
    "oracles.events": ("Step", "VersionSpace"),
    "oracles.trace": ("Trace",),
    "oracles.views": ("Imputed", "Mixed", "Surrogate"),
    "oracles.stream": ("Stream",),
    "oracles.stream_events": ("Epoch", "Update"),
    "sweeps": ("sweep",),
    "testing": ("parametrize_with_claims",),
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names}
_SUBPACKAGES = ("audit", "catalog", "claims", "lower_bounds", "prove", "strategies")
__all__ = [
    "Abstaining",
    "Case",
    "Env",
    "Epoch",
    "Family",
    "Imputed",
    "InputError",
    "Instance",
    "Learner",
    "Mixed",
    "Mixture",
    "Report",
    "Run",
    "Step",
    "Stream",
    "Surrogate",
    "Trace",
    "Update",
    "Verdict",
    "VersionSpace",
    "Witness",
    "certify",
    "check",
    "claim",
    "learner",
    "load",
    "load_family",
    "make",
    "parametrize_with_claims",
    "pool_based",
    "replay",
    "run",
    "save",
    "star_number",
    "sweep",
    "vc_dimension",
    "verify",
]

if TYPE_CHECKING:
    from mdlverify.adapters import pool_based
    from mdlverify.api import check, replay, run
    from mdlverify.claims.core import Verdict, Witness, claim
    from mdlverify.dimensions import star_number, vc_dimension
    from mdlverify.errors import InputError
    from mdlverify.formats import load, save
    from mdlverify.harness.learner import Learner, learner
    from mdlverify.harness.results import Report
    from mdlverify.harness.run import Run
    from mdlverify.lower_bounds import Family, certify, load_family, make, verify
    from mdlverify.model import Abstaining, Case, Instance, Mixture
    from mdlverify.oracles.env import Env
    from mdlverify.oracles.events import Step, VersionSpace
    from mdlverify.oracles.stream import Stream
    from mdlverify.oracles.stream_events import Epoch, Update
    from mdlverify.oracles.trace import Trace
    from mdlverify.oracles.views import Imputed, Mixed, Surrogate
    from mdlverify.sweeps import sweep
    from mdlverify.testing import parametrize_with_claims


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"mdlverify.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'mdlverify' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"mdlverify.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*_HOMES, *_SUBPACKAGES})
