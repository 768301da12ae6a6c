"""The statements of Chen, Du and Jamieson, in the order of their appendix."""

from mdlverify.audit.corruption import calruption, estimator, passive, robust_cal

ENTRIES = [entry for topic in (passive, robust_cal, estimator, calruption) for entry in topic.ENTRIES]
