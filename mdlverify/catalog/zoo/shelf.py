"""Declaring a learner that promises what another does."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mdlverify.harness.learner import Learner


class Shelf(list[Learner]):
    def like(self, base: Learner, **fields: Any) -> Callable[[Callable[..., Any]], Learner]:
        """Add the decorated function under its own name, with its docstring as the summary."""

        def add(function: Callable[..., Any]) -> Learner:
            summary = inspect.getdoc(function) or ""
            self.append(replace(base, function=function, name=function.__name__, summary=summary, **fields))
            return self[-1]

        return add

    def vary(self, base: Learner, name: str, summary: str, /, **options: Any) -> Learner:
        """Add the base's own function with other keyword arguments."""
        self.append(replace(base.varied(name, **options), summary=summary))
        return self[-1]
