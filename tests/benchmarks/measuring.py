"""Timing helpers that the benchmarks share."""

import os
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


def process(*arguments, cwd=None):
    """Wall seconds, peak megabytes, exit status and output of a Python process."""
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, cwd=cwd, text=True
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    return time.perf_counter() - started, usage.ru_maxrss / 1024, child.returncode, output


def command(*arguments, cwd=None):
    return process("-m", "mdlverify", *arguments, cwd=cwd)
