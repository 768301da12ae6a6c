"""Declaring a built-in learner."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mdlverify.harness.learner import Learner, learner

_BUILT_IN_ONLY = ("generator", "effort", "require_size", "prepare", "summary", "uses_global_generators")


def declare(name: str, function: Callable[..., Any], **declared: Any) -> Learner:
    """As `@learner`, with the fields of `Learner` that only built-in learners set."""
    declared.setdefault("uses_global_generators", False)
    own = {key: declared.pop(key) for key in _BUILT_IN_ONLY if key in declared}
    return replace(learner(function, name=name, **declared), **own)
