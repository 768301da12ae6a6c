"""Evidence from Z3."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from mdlverify.audit.findings import FAILS, PROVED, UNDECIDED, Finding
from mdlverify.prove import Statement, prove
from mdlverify.prove.library import STEPS

_SECONDS = 60  # a thousand times what a query needs, so that a busy machine changes no outcome


def decided(statements: Iterable[Statement], scope: str) -> Finding:
    for statement in statements:
        result = prove(statement, seconds=_SECONDS)
        summary = repr(result).partition("\n")[0]
        if result.status == "refuted":
            return Finding(FAILS, "Z3 finds a counterexample, which exact arithmetic confirms", summary)
        if not result:
            return Finding(UNDECIDED, summary)
    return Finding(PROVED, f"by Z3, {scope}")


def library(*names: str) -> Callable[[], Finding]:
    """Steps of `mdlverify.prove.library`, at every k that it lists for them."""

    def run() -> Finding:
        steps = [STEPS[name] for name in names]
        statements = [step.statement(k) for step in steps for k in step.ks]
        most = min(step.ks[-1] for step in steps)
        scope = f"all distributions and k = 1{f' to {most}' * (most > 1)}" if statements[0].k else "all reals"
        return decided(statements, f"for {scope} ({', '.join(f'`{name}`' for name in names)})")

    return run
