"""Labels and error against ε, k or ν, beside the bounds."""

from mdlverify.sweeps.result import Growth, Row, Sweep
from mdlverify.sweeps.runner import sweep
from mdlverify.sweeps.thresholds import thresholds

__all__ = ["Growth", "Row", "Sweep", "sweep", "thresholds"]
