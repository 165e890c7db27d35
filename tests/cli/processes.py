"""Run the command as a process of its own, for what signals, pipes and shells do to it."""

import os
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager

from tests.support import REPOSITORY

DEPAGG = [sys.executable, "-m", "depagg"]
# Only a hang takes this long.
PATIENCE = 120


def environment(**variables):
    return os.environ | {"PYTHONPATH": str(REPOSITORY)} | variables


def shell(script, **variables):
    """Run bash, in which `depagg` is this checkout's."""
    prelude = f'set -o pipefail; depagg() {{ {shlex.join(DEPAGG)} "$@"; }}; '
    return subprocess.run(
        ["bash", "-c", prelude + script],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env=environment(**variables),
        timeout=PATIENCE,
    )


@contextmanager
def started(command, **settings):
    with subprocess.Popen(list(map(str, command)), **{"env": environment()} | settings) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value
