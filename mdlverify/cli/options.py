"""Options that several commands share. Numbers stay text here; the library reads them exactly."""

from pathlib import Path
from typing import Annotated

import typer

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
