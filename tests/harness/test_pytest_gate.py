import subprocess
import sys

import pytest

GATE = """
from mdlverify import parametrize_with_claims
from mdlverify.learners.minimax import minimax

def mine(env):
    return {answer}

@parametrize_with_claims([mine], known_failures="known/", cases=64)
def test_promises(check):
    check()
"""


def gate(pytester, answer, *options):
    pytester.makepyfile(test_gate=GATE.format(answer=answer))
    return pytester.runpytest_subprocess("-p", "no:cacheprovider", *options)


def test_a_known_failure_from_discovery_to_repair(pytester):
    found = gate(pytester, "0")
    found.assert_outcomes(passed=5, failed=1)
    found.stdout.fnmatch_lines(
        ["*REFUTED: mine breaks error_within_epsilon*", "*mdlverify replay mdlverify-found/*"]
    )
    [saved] = (pytester.path / "mdlverify-found").iterdir()
    replayed = subprocess.run([sys.executable, "-m", "mdlverify", "replay", saved], capture_output=True)
    assert replayed.returncode == 1

    known = saved.rename(pytester.mkdir("known") / saved.name)
    gate(pytester, "0").assert_outcomes(passed=5, xfailed=1)

    fixed = gate(pytester, "minimax(env)  # repaired")
    fixed.assert_outcomes(passed=5, failed=1)
    fixed.stdout.fnmatch_lines(["*no longer refutes*delete the file*"])

    known.write_text(known.read_text().replace('"mine"', '"renamed"'))
    stale = gate(pytester, "minimax(env)", "--import-mode=importlib")
    stale.assert_outcomes(passed=6, failed=1)
    stale.stdout.fnmatch_lines(["*matches nothing*"])


def test_an_inconclusive_claim_fails_and_options_reach_the_campaign(pytester):
    pytester.makepyfile(
        """
        from mdlverify import claims, learner, parametrize_with_claims
        from mdlverify.learners.minimax import minimax

        @parametrize_with_claims([learner(promises=[claims.keeps_best])(minimax), "halve"])
        def test_promises(check):
            check()
        """
    )
    result = pytester.runpytest_subprocess("--mdlverify-cases", "20", "--mdlverify-seed", "77")
    assert result.parseoutcomes()["failed"] == 1
    result.stdout.fnmatch_lines(["*keeps_best is inconclusive with seed 77*"])


def test_new_failures_cannot_be_saved_among_the_known_ones():
    from mdlverify import InputError, parametrize_with_claims

    with pytest.raises(InputError, match="must differ"):
        parametrize_with_claims(["minimax"], known_failures="same", out="same/")
