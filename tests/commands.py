"""Running the command line as a user does."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
INSTANCES = ROOT / "instances"


def mdlverify(*arguments, cwd=None):
    command = [sys.executable, "-m", "mdlverify", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=600)


def mdlverify_json(*arguments, cwd=None, status=0):
    done = mdlverify(*arguments, "--json", cwd=cwd)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def refusal(*arguments, cwd=None):
    """The message of a command that must exit 2 with no traceback."""
    done = mdlverify(*arguments, cwd=cwd)
    assert done.returncode == 2, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr
