"""Options for `parametrize_with_claims`. pytest loads this in every project, so it imports nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pytest

overrides: dict[str, Any] = {}


def _seed(text: str) -> int | str:
    return text if text == "fresh" else int(text)


_OPTIONS = {
    "cases": (int, "cases for each learner"),
    "seconds": (float, "time for each learner, in place of a number of cases"),
    "seed": (_seed, "a whole number, or `fresh`"),
    "jobs": (int, "worker processes"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mdlverify")
    for name, (kind, text) in _OPTIONS.items():
        group.addoption(f"--mdlverify-{name}", type=kind, metavar=name.upper(), help=text)


def pytest_configure(config: pytest.Config) -> None:
    given = {name: value for name in _OPTIONS if (value := config.getoption(f"mdlverify_{name}")) is not None}
    overrides.clear()
    if given.keys() & {"cases", "seconds"}:
        overrides.update(cases=None, seconds=None)
    overrides.update({name: None if value == "fresh" else value for name, value in given.items()})
