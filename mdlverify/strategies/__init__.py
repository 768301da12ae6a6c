"""Hypothesis strategies for instances and cases, and the generators behind them and `check`."""

from mdlverify.strategies.public import cases, instances
from mdlverify.strategies.streams import streams

__all__ = ["cases", "instances", "streams"]
