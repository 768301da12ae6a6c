"""Sets as arrays of 64-bit words, and the compiler that the kernels share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from mdlverify.compiled import Function, compiled

Words: TypeAlias = NDArray[np.uint64]
Indices: TypeAlias = NDArray[np.int64]

# Mixing a word with a plain integer would make numba compute in floating point.
NONE, ONE, ALL = np.uint64(0), np.uint64(1), ~np.uint64(0)


def kernel(function: Function) -> Function:
    """Compile on first use. Kernels allocate nothing, so they go without reference counts."""
    return compiled(function, nogil=True, _nrt=False, no_cfunc_wrapper=True)


def helper(function: Function) -> Function:
    """A function that only kernels call; it is inlined into them, and cached with them."""
    options = {"_nrt": False, "no_cfunc_wrapper": True, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, njit(**options)(function))


def _instruction(signature: Any, emit: Callable[[Any, Any], Any]) -> Any:
    def typed(context: Any, operand: Any) -> Any:
        return signature, lambda context, builder, signature, operands: emit(builder, operands[0])

    return intrinsic(typed)


_COUNT = types.int64(types.uint64)
popcount = _instruction(_COUNT, lambda ir, word: ir.ctpop(word))
# The position of the lowest and the highest set bit of a word that is not 0.
lowest = _instruction(_COUNT, lambda ir, word: ir.cttz(word, cgutils.true_bit))
highest = _instruction(_COUNT, lambda ir, word: ir.sub(word.type(63), ir.ctlz(word, cgutils.true_bit)))
# The word that holds only element i, which lives in word i >> 6.
bit = _instruction(types.uint64(types.int64), lambda ir, i: ir.shl(i.type(1), ir.and_(i, i.type(63))))


def words_for(elements: int) -> int:
    return (elements + 63) >> 6


def first(elements: int) -> Words:
    """The set {0, ..., elements − 1}."""
    return np.frombuffer(bytearray(((1 << elements) - 1).to_bytes(8 * words_for(elements), "little")), "<u8")
