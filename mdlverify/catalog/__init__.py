"""The built-in learners: which promises what, the variants as printed, the mutants and the controls."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from importlib import import_module

from mdlverify.errors import InputError
from mdlverify.harness.learner import Learner

# Each module has a list for some of these kinds. They load one at a time, as a name is looked for.
KINDS = ("REFERENCE", "VARIANTS", "CONTROLS", "MUTANTS")
_MODULES = ("multi_distribution", "corruption", "zoo", "corruption_zoo", "printed_bounds")


def _in_module(module: str, kind: str) -> list[Learner]:
    return list(getattr(import_module(f"mdlverify.catalog.{module}"), kind, ()))


def of_kind(kind: str) -> Mapping[str, Learner]:
    return {each.name: each for module in _MODULES for each in _in_module(module, kind)}


_found: dict[str, Learner] = {}


def built_in(name: str) -> Learner:
    for module in _MODULES:
        if name in _found:
            break
        _found.update((each.name, each) for kind in KINDS for each in _in_module(module, kind))
    if name not in _found:
        close = difflib.get_close_matches(name, _found, 1)
        raise InputError(
            f"there is no built-in learner {name!r}{f' (is it {close[0]}?)' if close else ''}. "
            "`mdlverify list` names them; write your own as file.py:function"
        )
    return _found[name]
