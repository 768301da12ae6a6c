"""Hypothesis strategies for instances and cases, and the generators behind them and `check`."""

from mdlverify.strategies.public import cases, instances

__all__ = ["cases", "instances"]
