"""Runs, the statistical gate, campaigns, shrinking and the workers that isolate a learner."""
