"""Collects each benchmark's figures and prints them as one table, misses included."""

import pytest

ROWS = []


@pytest.fixture
def figure():
    def record(job, target, measured, met):
        ROWS.append((job, target, measured, "met" if met else "**missed**"))

    return record


def pytest_terminal_summary(terminalreporter):
    if ROWS:
        terminalreporter.section("figures")
        for row in [("Job", "Target", "Measured", "Status"), ("---",) * 4, *ROWS]:
            terminalreporter.write_line("| " + " | ".join(row) + " |")
