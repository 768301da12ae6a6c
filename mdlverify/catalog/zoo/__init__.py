"""Correct controls and broken mutants."""
