"""The two searches as users call them."""

from __future__ import annotations

import numpy as np

from mdlverify.dimensions.arguments import ClassLike, Labels, as_labels, as_row, as_seconds
from mdlverify.dimensions.result import Dimension
from mdlverify.dimensions.witness import check_witness


def _columns(labels: Labels) -> list[int]:
    return [int.from_bytes(c.tobytes(), "little") for c in np.packbits(labels.T > 0, 1, "little")]


def vc_dimension(matrix: ClassLike, *, seconds: float | None = None) -> Dimension:
    labels = as_labels(matrix)
    as_seconds(seconds)
    columns = _columns(labels)
    best: tuple[list[int], list[int]] = [], [1]

    def grow(points: list[int], cells: list[int], candidates: list[int]) -> None:
        nonlocal best
        if len(points) > len(best[0]):
            best = points, cells
        candidates = [x for x in candidates if all(0 != c & columns[x] != c for c in cells)]
        for i, x in enumerate(candidates):
            if len(points) + len(candidates) - i > len(best[0]):
                halves = [c & ~columns[x] for c in cells] + [c & columns[x] for c in cells]
                grow([*points, x], halves, candidates[i + 1 :])

    grow([], [(1 << len(labels)) - 1], list(range(len(columns))))
    rows = tuple(c.bit_length() - 1 for c in best[1])
    return check_witness(labels, Dimension("vc", len(best[0]), tuple(best[0]), rows))


def star_number(matrix: ClassLike, *, centre: int | None = None, seconds: float | None = None) -> Dimension:
    labels = as_labels(matrix)
    as_seconds(seconds)
    centre = as_row(centre, labels)
    columns = _columns(labels)
    sides = [(x, s) for x, c in enumerate(columns) for s in (c, ~c) if centre is None or s >> centre & 1]
    best: tuple[list[int], list[int], int] = [], [], 1

    def grow(points: list[int], leaves: list[int], core: int, options: list[tuple[int, int]]) -> None:
        nonlocal best
        if len(points) > len(best[0]):
            best = points, leaves, core
        options = [(x, s) for x, s in options if 0 != core & s != core and all(c & s for c in leaves)]
        for i, (x, s) in enumerate(options):
            if len(points) + len({x for x, _ in options[i:]}) <= len(best[0]):
                break
            grow([*points, x], [*(c & s for c in leaves), core & ~s], core & s, options[i + 1 :])

    grow(
        [], [], (1 << len(labels)) - 1, sorted(sides, key=lambda o: -(o[1] % (1 << len(labels))).bit_count())
    )
    rows = tuple(c.bit_length() - 1 for c in best[1])
    middle = best[2].bit_length() - 1 if centre is None else centre
    result = Dimension("star", len(rows), tuple(best[0]), rows, middle, centre is not None)
    return check_witness(labels, result)
