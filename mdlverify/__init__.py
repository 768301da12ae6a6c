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
    "sweeps": ("sweep",),
    "testing": ("parametrize_with_claims",),
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names}
_SUBPACKAGES = ("claims", "lower_bounds", "prove", "strategies")
__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    pass


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"mdlverify.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'mdlverify' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"mdlverify.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*_HOMES, *_SUBPACKAGES})
