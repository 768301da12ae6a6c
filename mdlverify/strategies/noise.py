"""Ways to add label noise to a draft."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

import numpy as np

from mdlverify.model.exact import Array
from mdlverify.strategies.draft import Aim, Draft


def _scaled(mass: Array, share: Fraction) -> Array:
    """Rounded down, so that noise never exceeds what was asked for."""
    wide = mass if share.numerator < 1 << 12 and share.denominator < 1 << 62 else mass.astype(object)
    return np.asarray(wide * share.numerator // share.denominator, dtype=mass.dtype)


def sprinkled(aim: Aim, draft: Draft, level: int) -> Draft:
    """Give the planted hypothesis an error of at most `level`: evenly, or all on one point."""
    style = aim.random.randrange(4)
    if style == 0:
        wrong = _scaled(draft.mass, Fraction(level, aim.unit))
    else:
        lightest = np.where(draft.mass, -draft.mass, -2 * aim.unit)
        preference = (draft.mass, lightest, (draft.mass > 0) + aim.bulk.random(draft.mass.shape))[style - 1]
        chosen = preference.argmax(axis=1)[:, None] == np.arange(draft.mass.shape[1])
        wrong = np.minimum(draft.mass // aim.random.choice((1, 1, 2, 3, 3)), level) * chosen
    if aim.random.randrange(4) == 3:
        wrong[np.arange(aim.k) != aim.random.randrange(aim.k)] = 0
    return replace(draft, wrong=wrong)


def blurred(aim: Aim, draft: Draft, contrast: Fraction) -> Draft:
    """Flip labels so that every difference in error shrinks to `contrast` of what it was."""
    flips = _scaled(draft.mass - 2 * draft.wrong, (1 - contrast) / 2)
    if aim.random.randrange(3) == 2 and not draft.wrong.any():
        flips *= draft.differs.any(axis=0)
    return replace(draft, wrong=draft.wrong + flips)


def scrambled(aim: Aim, draft: Draft) -> Draft:
    """Unrelated label laws, for each point or for each point and distribution, or a target for each."""
    style = aim.random.randrange(3)
    if style == 2:
        targets = draft.differs[aim.bulk.integers(0, len(draft.differs), aim.k)]
        return replace(draft, wrong=draft.mass * targets)
    sixteenths = aim.bulk.choice((0, 0, 2, 4, 6, 7, 8, 9, 12, 16), draft.mass.shape[style:])
    return replace(draft, wrong=draft.mass * sixteenths // 16)
