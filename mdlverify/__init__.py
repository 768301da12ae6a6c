"""Property-based verification of active learners on finite instances."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that `mdlverify --help` and the pytest plugin start quickly.
_HOMES = {
    "InputError": "errors",
    "Instance": "model",
    "Mixture": "model",
    "load": "formats",
    "save": "formats",
    "star_number": "dimensions",
    "vc_dimension": "dimensions",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    pass


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mdlverify' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"mdlverify.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(_HOMES)
