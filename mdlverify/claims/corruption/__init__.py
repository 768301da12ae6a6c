"""Claims about stream learners, from the appendix of Chen, Du and Jamieson.

Every good event is computed from the oracle's own counts, never from a learner's estimates.
"""
