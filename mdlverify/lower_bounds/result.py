"""What `certify` returns: plain data, with hypotheses, points and members under the user's names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from mdlverify.errors import InputError
from mdlverify.formats.certificate import Outputs
from mdlverify.formats.documents import json_text
from mdlverify.formats.family import Family
from mdlverify.formats.files import PathLike, write_atomically


@dataclass(frozen=True)
class MemberFacts:
    nu: Fraction
    theta: Fraction  # θ_max(ε)
    theta_around: str  # an optimal hypothesis
    good: tuple[str, ...]  # the hypotheses with error at most ν + ε


@dataclass(frozen=True)
class DimensionFacts:
    lower: int
    upper: int
    points: tuple[str, ...]  # the witness of `lower`
    centre: str | None
    z3: Literal["confirmed", "unconfirmed"]


@dataclass(frozen=True)
class Declared:
    key: str
    value: Fraction
    status: Literal["holds", "fails", "undecided"]
    evidence: str


@dataclass(frozen=True)
class Bound:
    method: Literal["change of measure", "decision trees"]
    cost: Literal["expectation", "budget"]
    value: Fraction
    member: str | None  # None: on some member, which depends on the learner
    proof: Mapping[str, Any] = field(repr=False)  # as the certificate holds it


@dataclass(frozen=True)
class Margin:
    members: tuple[str, str]
    value: Fraction  # the two are separated exactly when this is above ε


@dataclass(frozen=True)
class GoodOutput:
    """An output that is good for all of `members`, so that no label is needed to tell them apart."""

    kind: Literal["hypothesis", "mixture", "labelling", "randomised labelling"]
    values: Mapping[str, Fraction]  # a weight per hypothesis, or Pr[+1] per point
    members: tuple[str, ...]


@dataclass(frozen=True)
class UnequalMarginals:
    members: tuple[str, str]
    distribution: str
    point: str
    masses: tuple[Fraction, Fraction]


@dataclass(frozen=True)
class Certification:
    family: Family
    epsilon: Fraction
    delta: Fraction
    outputs: Outputs
    members: Mapping[str, MemberFacts] = field(repr=False)
    vc: DimensionFacts = field(repr=False)
    star: DimensionFacts = field(repr=False)
    declared: tuple[Declared, ...] = field(repr=False)
    margins: tuple[Margin, ...] = field(repr=False)  # of the reference member, against the first few others
    bounds: tuple[Bound, ...] = field(repr=False)  # the best of each method
    obstacles: tuple[GoodOutput | UnequalMarginals, ...] = field(repr=False)  # why `bounds` is empty
    undecided: bool = field(repr=False)  # some separation was neither proved nor refuted
    notes: tuple[str, ...]  # where a limit of size or time was reached
    expected_labels: Fraction | None = None
    member: str | None = None  # whom `expected_labels` is about; None: some member
    budget: int | None = None
    certificate: Mapping[str, Any] | None = field(default=None, repr=False)  # what `verify` reads

    @property
    def certified(self) -> bool:
        return self.certificate is not None

    def save(self, path: PathLike) -> None:
        """Write the certificate."""
        if self.certificate is None:
            raise InputError("nothing was certified, so there is no certificate to save")
        write_atomically(path, json_text(self.certificate))
