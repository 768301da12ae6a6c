"""`mdlverify zoo`."""

from pathlib import Path
from typing import Annotated

import typer

from mdlverify.cli import options
from mdlverify.cli.output import DONE, INCONCLUSIVE, REFUTED, print_json, progress_bar, say


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Mutants and controls.  [default: all]")
    ] = None,
    black_box: Annotated[
        bool, typer.Option("--black-box", help="Judge from outputs and label counts alone.")
    ] = False,
    seconds: Annotated[
        float | None, typer.Option(help="Time for each.  [default: 10 for a mutant, 2 for a control]")
    ] = None,
    cases: Annotated[int | None, typer.Option(help="Cases for each, in place of a time limit.")] = None,
    seed: options.Seed = "0",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the counterexamples there.")] = None,
    json: options.Json = False,
) -> None:
    """Check broken and correct learners, and print the kill table."""
    from mdlverify.kill_table import kill_table

    with progress_bar() as progress:
        result = kill_table(
            names or (),
            seconds=seconds,
            cases=cases,
            seed=options.seed_from(seed),
            black_box=black_box,
            out=out,
            progress=progress,
        )
    if json:
        print_json(result.as_json())
    else:
        say(str(result))
    failed = result.survivors or result.accused
    raise typer.Exit(REFUTED if failed else INCONCLUSIVE if result.interrupted else DONE)
