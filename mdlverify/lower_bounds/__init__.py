"""Label lower bounds on finite families: named builders, a certifier and a solver-free verifier."""

from __future__ import annotations

from importlib import import_module
from typing import Any

# Names load on first use, so that the verifier runs without the certifier's solvers.
_HOMES = {
    "BUILDERS": "lower_bounds.registry",
    "Certification": "lower_bounds.result",
    "Family": "formats.family",
    "Verification": "lower_bounds.verifier",
    "certify": "lower_bounds.certifier",
    "example1": "lower_bounds.builders",
    "hard_for_all_outputs": "lower_bounds.builders",
    "load_family": "formats.family",
    "make": "lower_bounds.registry",
    "margin": "lower_bounds.margins",
    "proposition1": "lower_bounds.builders",
    "proposition1_repaired": "lower_bounds.builders",
    "proposition_c1": "lower_bounds.builders",
    "save_family": "formats.family",
    "theorem5": "lower_bounds.builders",
    "theorem6": "lower_bounds.builders",
    "theorem6_repaired": "lower_bounds.builders",
    "verify": "lower_bounds.verifier",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"mdlverify.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
