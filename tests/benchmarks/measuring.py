"""Timing helpers that the benchmarks share."""

import subprocess
import sys
import time


def best_seconds(job, *, rounds=5, calls=1):
    """The least mean time of `job(call number)` over a few rounds."""
    times = []
    for round_ in range(rounds):
        started = time.perf_counter()
        for call in range(calls):
            job(round_ * calls + call)
        times.append((time.perf_counter() - started) / calls)
    return min(times)


# A fresh small parent, because a child's peak memory starts from that of the process that forked it.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:]).returncode
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, status)
"""


def process(*arguments, cwd=None):
    """Wall seconds, peak megabytes, exit status and output of a Python process."""
    launch = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    printed = subprocess.run(launch, stdout=subprocess.PIPE, cwd=cwd, text=True, check=True).stdout
    output, _, figures = printed.rstrip().rpartition("\n")
    seconds, peak, status = figures.split()
    return float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10), int(status), output


def command(*arguments, cwd=None):
    return process("-m", "mdlverify", *arguments, cwd=cwd)
