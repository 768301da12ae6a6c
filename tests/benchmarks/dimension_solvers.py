"""What general solvers achieve with tuned encodings, on one thread. Building the model counts as solving.

Each solver takes a 0/1 matrix, a centre (None for all) and CPU seconds, and returns an Outcome.
"""

import threading
from contextlib import contextmanager
from itertools import combinations, pairwise
from time import process_time
from typing import NamedTuple

import numpy as np
import z3
from ortools.sat.python import cp_model
from pysat.solvers import Cadical195


class Outcome(NamedTuple):
    size: int  # of the best witness
    proved: bool
    seconds: float


class Clock:
    """Solvers' own limits are in wall time, which would punish them on a busy machine."""

    def __init__(self, seconds):
        self.start, self.seconds = process_time(), seconds

    def expired(self):
        return process_time() - self.start > self.seconds

    def outcome(self, size, proved):
        return Outcome(size, proved, process_time() - self.start)

    @contextmanager
    def enforced_by(self, interrupt):
        over = threading.Event()

        def poll():
            while not over.wait(0.05):
                if self.expired():
                    interrupt()

        guard = threading.Thread(target=poll)
        guard.start()
        try:
            yield
        finally:
            over.set()
            guard.join()


def essential_columns(matrix):
    differences = np.unique(matrix ^ matrix[0], axis=1)
    return differences[:, differences.any(axis=0)]


class Shatters:
    """CNF for "some `size` columns are shattered": ordered slots, and a tree of non-empty cells."""

    def __init__(self, matrix, size):
        height, width = matrix.shape
        self.variables, self.clauses, self.quotas = 0, [], []
        slots = [self.fresh(width) for _ in range(size)]
        self.clauses += slots
        for left, right in pairwise(slots):
            self.clauses += ([-right[x], *left[:x]] for x in range(width))
            self.clauses += ([-left[x], *right[x + 1 :]] for x in range(width))
        level = None
        for to_come, slot in zip(reversed(range(size)), slots, strict=True):
            self.clauses += ([-a, -b] for a, b in combinations(slot, 2))
            signs, options = self.fresh(height), np.array(slot)
            for sign, row in zip(signs, matrix > 0, strict=True):
                self.clauses += [-sign, *options[row].tolist()], [sign, *options[~row].tolist()]
            sides = [signs, [-sign for sign in signs]]
            level = [self.within(cell, side) for cell in level for side in sides] if level else sides
            self.clauses += level
            if to_come and height <= 4 << size:  # slack quotas only slow the solvers down
                self.quotas += ((cell, 1 << to_come) for cell in level)

    def fresh(self, count):
        self.variables += count
        return list(range(self.variables - count + 1, self.variables + 1))

    def within(self, cell, side):
        members = self.fresh(len(cell))
        for member, above, sign in zip(members, cell, side, strict=True):
            self.clauses += [-member, above], [-member, sign]
        return members


def z3_reading(text):
    solver = z3.SolverFor("QF_FD", ctx=z3.Context())
    solver.from_string(text)
    return solver


def z3_verdict(solver, clock):
    with clock.enforced_by(solver.interrupt):
        return {"sat": True, "unsat": False}.get(str(solver.check()))


def cp_sat_run(model, clock):
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    for costly in "linearization_level", "cp_model_probing_level", "symmetry_level":
        setattr(solver.parameters, costly, 0)
    with clock.enforced_by(solver.stop_search):
        return solver.solve(model), solver


def z3_decides(formula, clock):
    if not formula.quotas:  # DIMACS is the faster to read
        lines = (" ".join(map(str, clause)) for clause in formula.clauses)
        text = f"p cnf {formula.variables} {len(formula.clauses)}\n" + " 0\n".join(lines) + " 0\n"
        return z3_verdict(z3_reading(text), clock)

    def terms(literals):
        return " ".join(f"b{n}" if n > 0 else f"(not b{-n})" for n in literals)

    commands = [f"(declare-const b{n} Bool)" for n in range(1, formula.variables + 1)]
    commands += (f"(assert (or false {terms(clause)}))" for clause in formula.clauses)
    commands += (f"(assert ((_ at-least {least}) {terms(cell)}))" for cell, least in formula.quotas)
    return z3_verdict(z3_reading("".join(commands)), clock)


def cadical_decides(formula, clock):
    verdict = None
    with Cadical195(bootstrap_with=formula.clauses) as solver:
        while verdict is None and not clock.expired():
            solver.conf_budget(1000)
            verdict = solver.solve_limited()
    return verdict


def cp_sat_decides(formula, clock):
    model = cp_model.CpModel()
    flags = [None, *(model.new_bool_var("") for _ in range(formula.variables))]
    for cell, least in formula.quotas:
        model.add(cp_model.LinearExpr.sum([flags[n] if n > 0 else ~flags[-n] for n in cell]) >= least)
    for clause in formula.clauses:
        model.proto.constraints.add().bool_or.literals.extend([n - (n > 0) for n in clause])
    status, _ = cp_sat_run(model, clock)
    return None if status == cp_model.UNKNOWN else status != cp_model.INFEASIBLE


def vc_by(decides):
    def solve(matrix, centre, seconds):
        clock, matrix = Clock(seconds), essential_columns(matrix)
        most = min(matrix.shape[1], len(matrix).bit_length() - 1)
        for size in range(most):
            verdict = None if clock.expired() else decides(Shatters(matrix, size + 1), clock)
            if not verdict:
                return clock.outcome(size, verdict is not None)
        return clock.outcome(most, True)

    return solve


def misses(matrix, centre):
    """Which row misses which literal. Without a centre, each point has a literal for either label."""
    matrix = essential_columns(matrix)
    return np.hstack([matrix, 1 - matrix]) if centre is None else np.unique(matrix ^ matrix[centre], axis=0)


def star_by_cp_sat(matrix, centre, seconds):
    """A leaf misses at most one taken literal, and some leaf misses each of them."""
    clock, table, model = Clock(seconds), misses(matrix, centre), cp_model.CpModel()

    def flags(count):
        return [model.new_bool_var("") for _ in range(count)]

    counted = taken = flags(table.shape[1])
    leaves, centres = flags(len(table)), flags(len(table) if centre is None else 0)
    for row, leaf in enumerate(leaves):
        missed = [taken[literal] for literal in table[row].nonzero()[0]]
        model.add(cp_model.LinearExpr.sum(missed) <= 1).only_enforce_if(leaf)
        if centres:
            model.add_bool_and([~flag for flag in missed]).only_enforce_if(centres[row])
    for literal, flag in enumerate(taken):
        model.add_bool_or([~flag, *(leaves[row] for row in table[:, literal].nonzero()[0])])
    if centres:
        model.add_exactly_one(centres)
        counted = flags(len(taken) // 2)
        for point, flag in enumerate(counted):
            model.add_exactly_one([~flag, *taken[point :: len(counted)]])
    model.maximize(cp_model.LinearExpr.sum(counted))
    status, solver = cp_sat_run(model, clock)
    size = 0 if status == cp_model.UNKNOWN else round(solver.objective_value)
    return clock.outcome(size, status == cp_model.OPTIMAL)


def star_by_z3(matrix, centre, seconds):
    """The same model in pseudo-Boolean form, with the size raised on one incremental solver."""
    clock, table = Clock(seconds), misses(matrix, centre)
    counted = taken = [f"t{literal}" for literal in range(table.shape[1])]
    leaves = [f"l{row}" for row in range(len(table))]
    centres = [f"c{row}" for row in range(len(table) if centre is None else 0)]
    names, facts = taken + leaves + centres, []
    for row, leaf in enumerate(leaves):
        missed = [taken[literal] for literal in table[row].nonzero()[0]]
        if (n := len(missed)) > 1:
            facts.append(f"((_ pble {n} {n - 1} {'1 ' * n}) {leaf} {' '.join(missed)})")
        if centres:
            facts.append(f"(=> {centres[row]} (not (or false {' '.join(missed)})))")
    for literal, name in enumerate(taken):
        facts.append(f"(or (not {name}) {' '.join(leaves[row] for row in table[:, literal].nonzero()[0])})")
    if centres:
        counted = [f"p{point}" for point in range(len(taken) // 2)]
        names += counted
        facts.append(f"(or false {' '.join(centres)})")
        for point, name in enumerate(counted):
            both = " ".join(taken[point :: len(counted)])
            facts += f"(= {name} (or {both}))", f"(not (and {both}))"
    solver = z3_reading(
        "".join([*map("(declare-const {} Bool)".format, names), *map("(assert {})".format, facts)])
    )
    flags, size = [z3.Bool(name, solver.ctx) for name in counted], 0
    while size < len(flags):
        solver.add(z3.AtLeast(*flags, size + 1))
        verdict = None if clock.expired() else z3_verdict(solver, clock)
        if not verdict:
            return clock.outcome(size, verdict is not None)
        model = solver.model()
        size = sum(z3.is_true(model[flag]) for flag in flags)
    return clock.outcome(size, True)


VC_SOLVERS = {"CaDiCaL": vc_by(cadical_decides), "Z3": vc_by(z3_decides), "CP-SAT": vc_by(cp_sat_decides)}
STAR_SOLVERS = {"CP-SAT": star_by_cp_sat, "Z3": star_by_z3}
