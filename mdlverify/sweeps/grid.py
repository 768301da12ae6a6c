"""The cases of a sweep: which parameter varies, over which values, and on what problem."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from mdlverify import limits
from mdlverify.errors import InputError
from mdlverify.formats.family import Family, load_family
from mdlverify.formats.files import PathLike
from mdlverify.lower_bounds.registry import BUILDERS
from mdlverify.model import Case, Instance, Number, rational
from mdlverify.sweeps.thresholds import thresholds

Axis = Literal["epsilon", "k", "nu"]
Builder = Callable[..., Instance | Family]
Values = Number | Iterable[Number] | None
Source = Instance | Family | Builder | PathLike

SYMBOLS: dict[Axis, str] = {"epsilon": "ε", "k": "k", "nu": "ν"}
FAMILIES: dict[str, Builder] = {"thresholds": thresholds, **BUILDERS}
MOST_VALUES = 100

_FIXED_EPSILON = Fraction(1, 100)
_SMALLEST = Fraction(1, 10**30)
_DEFAULT_COUNT = 7


@dataclass(eq=False)
class Setting:
    """One place on the axis. `case` is on the `member` of `family`, if there is a family."""

    value: Fraction
    case: Case
    family: Family | None = None
    member: str | None = None

    @cached_property
    def siblings(self) -> list[Case]:
        """The same ε and δ on every member of the family."""
        family, case = self.family, self.case
        if family is None:
            return []
        return [Case(family.instance(name), case.epsilon, case.delta) for name in family.members]


class Grid(NamedTuple):
    name: str
    over: Axis
    settings: list[Setting]  # the easiest first


def grid(
    source: Source, over: str | None, given: Mapping[Axis, Values], delta: Number, member: str | None
) -> Grid:
    numbers = {axis: _numbers(values, SYMBOLS[axis]) for axis, values in given.items() if values is not None}
    axis = _axis(over, numbers)
    name, build = _builder(source)
    takes = inspect.signature(build).parameters
    if unknown := {axis, *numbers} - {"epsilon", *takes}:
        raise InputError(f"{name} has no parameter {min(unknown)} to set or vary; `thresholds` has k and nu")
    fixed = {key: values[0] for key, values in numbers.items() if key != axis}

    def setting(value: Fraction) -> Setting:
        chosen = {**fixed, axis: value}
        if "epsilon" in takes and takes["epsilon"].default not in (None, inspect.Parameter.empty):
            chosen.setdefault("epsilon", rational(takes["epsilon"].default))
        epsilon = chosen.setdefault("epsilon", _FIXED_EPSILON)
        made = build(**{key: _plain(key, each) for key, each in chosen.items() if key in takes})
        if isinstance(made, Family):
            shown = next(iter(made.members)) if member is None else member
            return Setting(value, Case.of(made.instance(shown), epsilon, delta), made, shown)
        if not isinstance(made, Instance):
            raise InputError(f"{name} must return an Instance or a Family, not {type(made).__name__}")
        if member is not None:
            raise InputError(f"--member applies to families of instances, and {name} gives one instance")
        return Setting(value, Case.of(made, epsilon, delta))

    if axis in numbers:
        if not all(_SMALLEST <= value <= 1 / _SMALLEST for value in numbers[axis]):
            raise InputError(
                f"the axis is logarithmic, so each {SYMBOLS[axis]} must lie between 1e-30 and 1e30"
            )
        settings = list(map(setting, set(numbers[axis])))
    else:
        settings = list(islice(_admissible(setting, _candidates(axis, build)), _DEFAULT_COUNT))
    return Grid(name, axis, sorted(settings, key=lambda each: each.value, reverse=axis == "epsilon"))


def _numbers(values: Values, symbol: str) -> list[Fraction]:
    listed = values.split(",") if isinstance(values, str) else values
    entries = list(islice(listed, MOST_VALUES + 1)) if isinstance(listed, Iterable) else [listed]
    if not entries:
        raise InputError(f"{symbol} needs at least one value")
    limits.require_at_most(len(entries), MOST_VALUES, f"values of {symbol}")
    return [rational(entry, symbol) for entry in entries]


def _axis(over: str | None, numbers: Mapping[Axis, list[Fraction]]) -> Axis:
    if over is not None and over not in SYMBOLS:
        raise InputError(f"a sweep is over epsilon, k or nu, not {over!r}")
    varied = [axis for axis in SYMBOLS if axis == over or len(numbers.get(axis, ())) > 1]
    if len(varied) > 1:
        raise InputError(f"a sweep varies one parameter, not {' and '.join(varied)}")
    return varied[0] if varied else "epsilon"


def _builder(source: Source) -> tuple[str, Builder]:
    if isinstance(source, Instance | Family):
        return source.name or f"the {type(source).__name__.lower()}", lambda: source
    if callable(source):
        return getattr(source, "__name__", "the family"), source
    if isinstance(source, str) and source in FAMILIES:
        return source, FAMILIES[source]
    if Path(source).suffix.lower() != ".json":
        raise InputError(
            f"no family is called {str(source)!r}; give a .json file or one of {', '.join(FAMILIES)}"
        )
    family = load_family(source)
    return family.name or Path(source).name, lambda: family


def _plain(axis: str, value: Fraction) -> Fraction | int:
    """A user's builder will want `range(k)` to work."""
    if axis == "k" and value.denominator != 1:
        raise InputError(f"k must be a whole number, not {value}")
    return int(value) if axis == "k" else value


def _candidates(axis: Axis, build: Builder) -> list[Fraction]:
    if axis == "k":
        return [Fraction(2**power) for power in range(7)]
    if axis == "epsilon" and build is thresholds:  # wide enough to tell a logarithm from a power
        return [Fraction(1, 4**power) for power in range(2, 9)]
    return [Fraction(1, 2**power) for power in range(2, 25)]


def _admissible(setting: Callable[[Fraction], Setting], values: list[Fraction]) -> Iterator[Setting]:
    """A default value that the family refuses is passed over, unless it refuses them all."""
    refusals = []
    for value in values:
        try:
            yield setting(value)
        except InputError as refusal:
            refusals.append(refusal)
    if len(refusals) == len(values):
        raise refusals[len(values) // 2]
