"""A real Dask cluster on loopback: a scheduler and two workers, each a process."""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import depagg
from tests.cli.processes import DEPAGG, PATIENCE, environment, started, wait_until
from tests.corpus.corpora import contents, use_blocks_of, write_folders
from tests.support import SYSTEMS, run

distributed = pytest.importorskip("distributed")

pytestmark = pytest.mark.slow

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# Loaded by the first worker, more than once: it dies with its second shard written but not named.
DOOMED = """
import itertools, os
rename, shards = os.rename, itertools.count()
os.replace = lambda old, new: (
    os.kill(os.getpid(), 9) if str(new).endswith(".conllu") and next(shards) else rename(old, new)
)
"""


class Cluster:
    def __init__(self, home, stack):
        self._home, self._stack = home, stack
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "address")
        wait_until(lambda: (home / "address").exists() and "}" in (home / "address").read_text())
        self.address = json.loads((home / "address").read_text())["address"]

    def add_worker(self, *options):
        return self._start("worker", self.address, "--nthreads", "1", "--no-nanny", *options)

    def _start(self, *arguments):
        # In a folder of their own, as on another machine.
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        env = environment(TMPDIR=str(self._home))
        return self._stack.enter_context(
            started(command, cwd=self._home, env=env, stderr=subprocess.DEVNULL)
        )


@pytest.fixture
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


def test_a_cluster_that_loses_a_worker_gives_the_local_result(cluster, folder, monkeypatch):
    parsers = write_folders([f"{number}.conllu" for number in range(12)])
    Path("doomed.py").write_text(DOOMED)
    doomed = cluster.add_worker("--preload", folder / "doomed.py")
    cluster.add_worker()
    with distributed.Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=PATIENCE)
        client.run(eval, "__import__('depagg.corpus.folders') and None")  # An even start.

    def merge(name, *options):
        sides = f"-o {name}/out --confidence-table {name}/tables --json {name}/out/report.json"
        return ["merge", *parsers, "--gold", "gold", "--confidence", "-q", *sides.split(), *options]

    # A process of its own, so that Dask's threads and logs stay out of this one.
    command = [*DEPAGG, *merge("remote", "--scheduler", cluster.address)]
    remote = subprocess.run(command, env=environment(), capture_output=True, timeout=PATIENCE)
    assert (remote.returncode, remote.stderr) == (0, b"")
    assert doomed.wait(PATIENCE) == -9
    run(*merge("local"))
    assert contents("remote") == contents("local")
    assert not list(Path("remote").rglob("*partial"))

    use_blocks_of(monkeypatch, 200)
    assert depagg.merge(SYSTEMS, scheduler=cluster.address).text == depagg.merge(SYSTEMS).text

    Path("b/3.conllu").write_text(Path("b/3.conllu").read_text() + "1\tcut short\n")
    model = depagg.fit([f"{parser}/0.conllu" for parser in parsers])
    with pytest.raises(depagg.DepaggError, match=r"b/3\.conllu:\d+: "):
        depagg.merge(parsers, "faulty", model=model, scheduler=cluster.address)


def test_a_worker_with_another_version_is_refused(cluster, folder):
    Path("older.py").write_text("import depagg; depagg.__version__ = '0.0.9'")
    cluster.add_worker("--preload", folder / "older.py")
    with pytest.raises(depagg.DepaggError, match=r"a worker has depagg '0\.0\.9'"):
        depagg.merge(SYSTEMS, "out", scheduler=cluster.address)
    assert not Path("out").exists()


def test_a_cluster_without_workers_is_an_error_not_a_hang(cluster, monkeypatch):
    monkeypatch.setattr("depagg.corpus.workers._CLUSTER_PATIENCE_SECONDS", 0)
    with pytest.raises(depagg.DepaggError, match="the cluster has no workers"):
        depagg.merge(SYSTEMS, scheduler=cluster.address)


def test_a_scheduler_that_dies_is_an_error_not_a_hang(cluster, monkeypatch):
    monkeypatch.setattr("depagg.corpus.workers._CONNECT_SECONDS", 3)
    use_blocks_of(monkeypatch, 100)
    cluster.add_worker()

    def kill_the_scheduler(stage, done, total):
        if stage == "merging":
            cluster.scheduler.kill()

    with pytest.raises(depagg.DepaggError, match="the cluster failed"):
        depagg.merge(SYSTEMS, scheduler=cluster.address, progress=kill_the_scheduler)


def test_a_scheduler_that_does_not_answer_is_an_error(monkeypatch):
    monkeypatch.setattr("depagg.corpus.workers._CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(depagg.DepaggError, match="cannot reach the scheduler"):
            depagg.merge(SYSTEMS, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(depagg.DepaggError, match=r"\[dask\]"):
        depagg.merge(SYSTEMS, scheduler="unused")
