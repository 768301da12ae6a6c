"""The black-box claims, which read only a learner's output and the oracle's count of its labels."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Literal

import numpy as np

from mdlverify.claims.core import Claim, Witness, claim, delta
from mdlverify.model import Abstaining, Case, Instance, Mixture, Output
from mdlverify.oracles.trace import Trace

OutputClass = Literal["proper", "improper", "mixture", "abstaining"]
LabelBound = Callable[[Case], float | Fraction]

_SHOWN = 24


def describe(output: Output, instance: Instance) -> str:
    if isinstance(output, int):
        return instance.hypotheses.names[output]
    if isinstance(output, Mixture):
        parts = sorted(output.weights.items(), key=lambda part: -part[1])
        terms = [f"{weight} {instance.hypotheses.names[row]}" for row, weight in parts[:8]]
        return "the mixture " + " + ".join(terms) + (f" + {len(parts) - 8} more" if len(parts) > 8 else "")
    labels = output.labels if isinstance(output, Abstaining) else output
    signs = " ".join("?+-"[label] for label in labels[:_SHOWN].tolist())
    return f"the classifier ({signs}{' …' * (len(labels) > _SHOWN)})"


def error_above(case: Case, output: Output, bound: Fraction, formula: str) -> Iterator[Witness]:
    if (error := case.instance.error(output)) > bound:
        worst = case.instance.groups[case.instance.losses_of(output).index(error)]
        yield Witness(
            f"it returned {describe(output, case.instance)}, "
            f"whose error on {worst} is {error} > {formula} = {bound}"
        )


def error_above_promise(case: Case, trace: Trace) -> Iterator[Witness]:
    return error_above(case, trace.output, case.nu + case.epsilon, "ν + ε")


@claim(source="the (ε, δ) promise", rate=delta)
def error_within_epsilon(case: Case, trace: Trace) -> Iterator[Witness]:
    """With probability at least 1 − δ, the output's worst-case error is at most ν + ε."""
    return error_above_promise(case, trace)


def abstains_too_often(case: Case, classifier: Abstaining, xi: Fraction) -> Iterator[Witness]:
    masses = case.instance.marginals.masses(classifier.labels == 0)
    if masses.max() > xi:
        group = case.instance.groups[masses.numerators.argmax()]
        yield Witness(
            f"{describe(classifier, case.instance)} abstains on a mass {masses.max()} > {xi} of {group}"
        )


def as_abstaining(case: Case, output: Output) -> Abstaining:
    if isinstance(output, Mixture):  # it commits to nothing, and fails the output class anyway
        return Abstaining(np.zeros(len(case.instance.points)))
    if isinstance(output, Abstaining):
        return output
    return Abstaining(case.instance.hypotheses.matrix[output] if isinstance(output, int) else output)


@claim(source="Definition 7", rate=delta)
def reliable_and_useful(case: Case, trace: Trace) -> Iterator[Witness]:
    """With probability at least 1 − δ, the output abstains on a mass of at most ξ = ε under each
    distribution, and agrees with an optimal hypothesis on the rest of their supports."""
    instance, classifier = case.instance, as_abstaining(case, trace.output)
    yield from abstains_too_often(case, classifier, case.epsilon)
    said = classifier.labels * instance.marginals.support.any(axis=0)
    if (instance.hypotheses.matrix[sorted(instance.optimal)] * said < 0).any(axis=1).all():
        yield Witness(
            "{output} contradicts every optimal hypothesis ({optimal})",
            output=describe(classifier, instance),
            optimal=instance.optimal,
        )


def labels_within(bound: LabelBound) -> Claim:
    @claim(source="the learner's max_labels", rate=delta)
    def labels_within_bound(case: Case, trace: Trace) -> Iterator[Witness]:
        """With probability at least 1 − δ, it asks for no more labels than it declares."""
        allowed = bound(case)
        if allowed != math.inf and trace.labels > math.floor(allowed):
            yield Witness(
                f"it asked for {trace.labels:,} labels, and declared at most {math.floor(allowed):,}"
            )

    return labels_within_bound


def output_in(declared: OutputClass | None) -> Claim:
    wanted = {
        "proper": "a member of the class",
        "improper": "one ±1 classifier",
        "mixture": "a mixture of members of the class",
        "abstaining": "a classifier that may abstain",
        None: "a ±1 classifier or a mixture",
    }[declared]

    def breaches(case: Case, trace: Trace) -> Iterator[Witness]:
        output = trace.output
        if isinstance(output, Mixture):
            legal = declared in ("mixture", None) or len(output.weights) == 1
        elif isinstance(output, Abstaining):
            legal = declared == "abstaining"
        elif isinstance(output, int) or declared not in ("proper", "mixture"):
            legal = True
        else:
            legal = bool((case.instance.hypotheses.matrix == output).all(axis=1).any())
        if not legal:
            yield Witness(f"it returned {describe(output, case.instance)}, which is not {wanted}")

    return Claim("output_class", f"The output is {wanted}.", "the learner's output class", breaches)
