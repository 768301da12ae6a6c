"""Three values that are stored as lower bounds only, and that the search settles within a minute each."""

import time

import pytest

from tests.dimensions.classes import ANSWERS, answer, shuffled, thresholds


@pytest.mark.parametrize(
    ("name", "question"),
    [("rand50_1024x64", "vc"), ("rand50_256x64", "star"), ("stumps_digits_60", "star_at_row0")],
)
def test_closing_a_hard_class(benchmark, figure, name, question):
    answer(question, thresholds(3))
    start = time.perf_counter()
    result = benchmark.pedantic(answer, (question, *shuffled(name), 60), rounds=1)
    assert result.lower <= ANSWERS[name]["lower_bounds"][question] <= result.upper
    found = f"{result.lower}" if result.exact else f"{result.lower} to {result.upper}"
    figure(
        f"Close {question} of {name}", "60 s", f"{found} in {time.perf_counter() - start:.0f} s", result.exact
    )
