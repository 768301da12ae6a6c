"""Options that several commands share. Numbers stay text here; the library reads them exactly."""

from pathlib import Path
from typing import Annotated

import typer

from mdlverify.errors import InputError

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Epsilon = Annotated[str | None, typer.Option(metavar="NUMBER", help="Target excess error, as 1/20 or 0.05.")]
Delta = Annotated[str | None, typer.Option(metavar="NUMBER", help="Allowed failure probability.")]
LabelColumn = Annotated[
    str | None, typer.Option("--label", metavar="COLUMN", help="A table's label column.  [default: label]")
]
GroupColumns = Annotated[
    list[str] | None,
    typer.Option("--group", metavar="COLUMN", help="A table's group column; repeat for overlapping groups."),
]
ReportFile = Annotated[
    Path | None, typer.Option("--report", metavar="FILE.html", help="Write a self-contained page.")
]
Rounds = Annotated[str | None, typer.Option(metavar="NUMBER", help="A stream's length, as 1000 or 1e12.")]
Seed = Annotated[str, typer.Option(metavar="NUMBER|fresh", help="The root of all randomness.")]
JunitFile = Annotated[Path | None, typer.Option("--junit", metavar="FILE", help="Write JUnit XML.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where counterexamples are saved.")]

FOUND = Path("mdlverify-found")


def seed_from(text: str) -> int | None:
    if text != "fresh" and not (text.isdecimal() and len(text) < 20):
        raise InputError(f"--seed takes a whole number ≥ 0 or `fresh`, not {text[:40]!r}")
    return None if text == "fresh" else int(text)
