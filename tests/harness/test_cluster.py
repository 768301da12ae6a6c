"""A real Dask scheduler and two workers, all on the loopback address."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from distributed import Client

from tests.commands import mdlverify_json, refusal

LEARNERS = """
import os, time
from mdlverify.learners.minimax import minimax

def correct(env):
    while os.path.exists({gate!r}):
        open({gate!r} + f".held-{{os.getppid()}}", "w").close()
        time.sleep(0.05)
    return minimax(env)

def broken(env):
    return 0 if env.k == 128 else correct(env)
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def cluster(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("cluster"), free_port()
    address = f"tcp://127.0.0.1:{port}"
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", str(port), *quiet]] + [
        ["worker", address, "--nthreads", "1", *quiet]
    ] * 2
    with (folder / "log").open("w") as log:
        processes = [
            subprocess.Popen(
                [sys.executable, "-m", "dask", *each],
                cwd=folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            for each in commands
        ]
    try:
        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield address
    finally:
        for process in processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def test_the_report_is_the_same_on_one_core_and_on_a_cluster_that_loses_a_worker(cluster, tmp_path):
    gate = tmp_path / "gate"
    (tmp_path / "mine.py").write_text(LEARNERS.format(gate=str(gate)))

    def report(*options):
        learners = "mine.py:correct", "mine.py:broken"
        return mdlverify_json(
            "check", *learners, "--cases", 400, "--seed", 7, *options, cwd=tmp_path, status=1
        )

    alone = report()
    assert [each["verdict"] for each in alone["learners"]] == ["not refuted", "refuted"]
    assert report("--scheduler", cluster) == alone

    gate.touch()
    with ThreadPoolExecutor(1) as background:
        running = background.submit(report, "--scheduler", cluster)
        while not (held := list(tmp_path.glob("gate.held-*"))) and not running.done():
            time.sleep(0.05)
        victim = psutil.Process(int(held[0].name.rpartition("-")[2]))  # the Dask worker, in mid-batch
        assert cluster in victim.parent().cmdline()
        victim.parent().kill()
        victim.kill()
        gate.unlink()
        assert running.result() == alone


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path):
    with socket.socket() as reserved:  # bound but not listening, so it refuses
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in refusal(
            "check", "minimax", "--scheduler", address, cwd=tmp_path
        )
