import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import depagg
from depagg.corpus.workers import run_tasks
from tests.cli.processes import PATIENCE, started
from tests.corpus.corpora import conllu, contents, cut_otherwise, parsers_of, trees, use_blocks_of
from tests.support import save

pytestmark = pytest.mark.slow

GOLD = trees(300)


@pytest.fixture
def files(folder, monkeypatch):
    use_blocks_of(monkeypatch, 200)
    parses = (cut_otherwise(parse, seed) for seed, parse in enumerate(parsers_of(GOLD)))
    return save(folder, *map(conllu, parses))


def merge_everything(files, jobs, into="merged"):
    """Every output of a merge, and the most workers seen at once."""
    shutil.rmtree(into, ignore_errors=True)
    Path(into).mkdir()
    Path("gold").write_text(conllu(GOLD))
    workers = []
    depagg.merge(
        files,
        f"{into}/out.gz",
        **{side: f"{into}/{side}" for side in ("rejected", "confidence_table", "html")},
        confidence=True,
        min_confidence=0.8,
        gold="gold",
        jobs=jobs,
        progress=lambda *_: workers.append(len(multiprocessing.active_children())),
    )
    assert not multiprocessing.active_children()
    return contents(into), max(workers)


def test_the_bytes_do_not_depend_on_the_number_of_jobs(files):
    alone, workers = merge_everything(files, 1)
    assert (len(alone), workers) == (4, 0)
    assert merge_everything(files, 3) == (alone, 3)


def test_workers_can_be_started_beside_other_threads(files):
    texts = []
    thread = threading.Thread(
        target=lambda: texts.append(depagg.merge(files, method="families", jobs=2).text)
    )
    thread.start()
    thread.join(PATIENCE)
    assert texts == [depagg.merge(files, method="families").text]


@pytest.mark.parametrize(("rows", "expected"), [(200, 2), (1500, 0)])
def test_by_default_only_a_large_input_gets_the_cores(files, monkeypatch, rows, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    use_blocks_of(monkeypatch, rows)
    assert merge_everything(files, None)[1] == expected


def test_a_worker_that_dies_is_an_error_and_spares_the_output(files):
    def kill_the_workers(stage, done, total):
        for worker in multiprocessing.active_children():
            worker.kill()

    Path("out").write_text("earlier")
    with pytest.raises(depagg.DepaggError, match="a worker process died"):
        depagg.merge(files, "out", jobs=2, progress=kill_the_workers)
    assert Path("out").read_text() == "earlier"
    assert not list(Path().glob(".*"))


def test_tasks_are_drawn_only_a_little_ahead_of_their_results():
    tasks = iter(range(-1000, 0))
    results = run_tasks(abs, tasks, 2, None)
    assert [next(results) for _ in range(20)] == list(range(1000, 980, -1))
    results.close()
    assert next(tasks) < -950


@pytest.mark.parametrize(("ending", "kill"), [(signal.SIGINT, "killpg"), (signal.SIGKILL, "kill")])
def test_workers_end_quietly_with_the_command(files, ending, kill):
    """Ctrl-C reaches the whole group; a kill reaches the command alone."""
    script = f"""
import os, signal, depagg.cli, depagg.corpus.blocks, depagg.corpus.sink
signal.signal(signal.SIGINT, signal.default_int_handler)
depagg.corpus.blocks.BLOCK_ROWS = 200
depagg.corpus.sink.Sink.add = lambda *_: os.{kill}(os.getpid(), {ending:d})
depagg.cli.main()
"""
    command = [sys.executable, "-c", script, "merge", *files, "-o", "out", "--jobs", "2"]
    with started(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        # The pipe ends only when the workers, who share it, have gone too.
        assert process.communicate(timeout=PATIENCE)[1] == b""
    assert process.returncode in (-ending, 128 + ending)
    assert not Path("out").exists()
