"""The learners of Chen, Du and Jamieson, with their promises."""

from __future__ import annotations

from mdlverify.catalog.declare import declare
from mdlverify.learners.corruption.calruption import calruption
from mdlverify.learners.corruption.erm import erm
from mdlverify.learners.corruption.robust_cal import robust_cal, vanilla_robust_cal
from mdlverify.strategies.streams import generate_stream

_STREAM = {"stream": True, "output": "proper", "generator": generate_stream}
ERM = declare("erm", erm, **_STREAM)
ROBUST_CAL = declare("robust-cal", robust_cal, **_STREAM)
VANILLA_ROBUST_CAL = declare("vanilla-robust-cal", vanilla_robust_cal, **_STREAM)
CALRUPTION = declare("calruption", calruption, **_STREAM)
REFERENCE = [ERM, ROBUST_CAL, VANILLA_ROBUST_CAL, CALRUPTION]
