"""An instance as small tables, and its exact facts."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from mdlverify.model import Instance
from mdlverify.report.text import counted, number, table

_POINTS, _HYPOTHESES, _GROUPS = 16, 16, 8


def _and_more(count: int, shown: int, noun: str) -> list[str]:
    return [f"  … and {count - shown:,} more {noun}"] if count > shown else []


def instance_table(instance: Instance) -> str:
    """The hypotheses over the points with their errors, then each distribution's masses and labels."""
    points, groups = slice(_POINTS), slice(_GROUPS)
    blank = [""] * (len(instance.groups[groups]) + 1)
    rows: list[list[object]] = []
    for h, name in enumerate(instance.hypotheses.names[:_HYPOTHESES]):
        signs = ["+" if label > 0 else "-" for label in instance.hypotheses.matrix[h, points]]
        mark = "← optimal" if h in instance.optimal else ""
        rows.append([name, *signs, *instance.losses.take((h, groups)).fractions(), mark])
    for each in instance.distributions[groups]:
        labelled = [
            p if mass else "·" for mass, p in zip(each.mass[points], each.p_plus[points], strict=True)
        ]
        rows += [
            [f"{each.name}: mass", *each.mass[points], *blank],
            [f"{each.name}: Pr[+]", *labelled, *blank],
        ]
    for first, last, p_plus in instance.corruption[:_GROUPS]:
        rows.append([f"rounds {first:,} to {last:,}: Pr[+]", *p_plus[points], *blank])
    header = ["", *instance.points[points], *(f"error on {name}" for name in instance.groups[groups]), ""]
    return "\n".join(
        [
            table(header, rows),
            *_and_more(len(instance.points), _POINTS, "points"),
            *_and_more(len(instance.hypotheses), _HYPOTHESES, "hypotheses"),
            *_and_more(instance.k, _GROUPS, "distributions"),
            *_and_more(len(instance.corruption), _GROUPS, "corrupted stretches"),
        ]
    )


def facts(instance: Instance, epsilon: Fraction | None) -> dict[str, Any]:
    names = instance.hypotheses.names
    found: dict[str, Any] = {
        "points": len(instance.points),
        "distributions": instance.groups,
        "nu": instance.nu,
        "nu_bar": instance.nu_bar,
        "optimal": instance.names(instance.optimal),
        "optimal_mixture": {names[row]: weight for row, weight in instance.equilibrium.rows.items()},
        "losses": {name: instance.losses.take(row).fractions() for row, name in enumerate(names)},
        "notes": instance.notes,
    }
    if epsilon is not None:
        found["epsilon_optimal"] = instance.names(instance.epsilon_optimal(epsilon))
        found["theta_max"] = {names[row]: instance.theta(epsilon, row) for row in sorted(instance.optimal)}
    return found


def _listed(entries: list[str]) -> str:
    return ", ".join(entries[:_HYPOTHESES]) + (
        f" and {len(entries) - _HYPOTHESES:,} more" * (len(entries) > _HYPOTHESES)
    )


def facts_text(instance: Instance, epsilon: Fraction | None) -> str:
    found, size = facts(instance, epsilon), len(instance.hypotheses)
    sizes = counted(len(instance.points), "point"), counted(size, "hypothesis", "hypotheses")
    mixture = [f"{weight} {name}" for name, weight in found["optimal_mixture"].items()]
    lines = [
        *instance.notes,
        f"{sizes[0]}, {sizes[1]}, k = {instance.k}",
        f"ν = {number(instance.nu)}, attained by {_listed(found['optimal'])}",
        f"ν̄ = {number(instance.nu_bar)}, attained by the mixture {_listed(mixture)}",
    ]
    if epsilon is not None:
        lines.append(f"Within ε = {epsilon} of ν: {_listed(found['epsilon_optimal'])}")
        lines.append(
            "θ_max(ε) = "
            + _listed([f"{number(value)} around {name}" for name, value in found["theta_max"].items()])
        )
    if len(instance.points) <= _POINTS and size <= _HYPOTHESES:
        return "\n".join([*lines, "", instance_table(instance)])
    best = instance.errors.numerators.argsort(kind="stable")[:_HYPOTHESES].tolist()
    rows = [
        [
            instance.hypotheses.names[h],
            number(instance.errors[h]),
            *instance.losses.take((h, slice(_GROUPS))).fractions(),
        ]
        for h in best
    ]
    errors = table(["best first", "worst error", *instance.groups[:_GROUPS]], rows)
    return "\n".join([*lines, "", errors, *_and_more(size, _HYPOTHESES, "hypotheses (--json lists all)")])
