"""Merge a corpus in shards into a folder, and pick up after a run that was stopped."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from depagg import __version__
from depagg.corpus.shards import Shard, counterparts
from depagg.corpus.sources import Source
from depagg.corpus.workers import run_tasks, usable_cores
from depagg.errors import DepaggError
from depagg.fitting.store import encode_model
from depagg.io.outputs import COMPRESSED_SUFFIXES, PARTIAL_SUFFIX, STDOUT, write_whole, writing
from depagg.merging.block import Job
from depagg.merging.run import Gold, Targets, Workers, merge_corpus
from depagg.merging.tally import Tally
from depagg.options import Progress

RECORDS = ".depagg"
_BYTES_WORTH_WORKERS = 20_000_000


@dataclass(frozen=True)
class _Task:
    shard: Shard
    targets: Targets
    gold: Gold | None
    record: Path
    fingerprint: str

    @property
    def outputs(self) -> list[str]:
        return [path for path in vars(self.targets).values() if isinstance(path, str)]


def check_folders(targets: Targets, inputs: Iterable[object]) -> None:
    sources = [
        Path(path).resolve() for path in inputs if isinstance(path, str) and os.path.isdir(path)
    ]
    for folder in filter(None, vars(targets).values()):
        if not isinstance(folder, str | os.PathLike) or folder == STDOUT:
            raise DepaggError("folders of shards are merged into a folder", "Name one with -o.")
        if os.path.exists(folder) and not os.path.isdir(folder):
            hint = "With folders as inputs, every output is a folder too."
            raise DepaggError("this is a file, not a folder", hint, os.fspath(folder))
        if any(Path(folder).resolve().is_relative_to(source) for source in sources):
            raise DepaggError(
                "this output is inside an input", "Write to another folder.", os.fspath(folder)
            )


def merge_folders(
    job: Job,
    shards: Sequence[Shard],
    targets: Targets,
    gold: Gold | None,
    workers: Workers,
    progress: Progress | None,
) -> Tally:
    options = vars(job) | {"model": encode_model(job.model)}, gold and gold.scoring
    golds = (
        [replace(gold, source=each) for each in counterparts(gold.source, shards)]
        if gold
        else [None] * len(shards)
    )
    digest = _digest(__version__, options)
    tasks = [_task(shard, targets, own, digest) for shard, own in zip(shards, golds, strict=True)]
    pending = [task for task in tasks if _finished(task) is None]
    _prepare_folders(pending)
    size = sum(_stamp(source.path)[0] for task in pending for source in task.shard.corpus.sources)
    jobs = workers.jobs or (usable_cores() if size > _BYTES_WORTH_WORKERS else 1)
    # A lone shard is shared out by blocks instead.
    within = Workers(jobs if len(pending) == 1 and not workers.scheduler else 1)
    merge = partial(_merge_shard, job, within)
    with closing(run_tasks(merge, pending, min(jobs, len(pending)), workers.scheduler)) as results:
        for done, _ in enumerate(results, 1):
            if progress:
                progress("shards", done, len(pending))
    _prepare_folders(pending)  # A worker that was killed leaves its partial files.
    total = Tally()
    for task in tasks:
        if (tally := _finished(task)) is None:
            hint = (
                "Check that all workers share this file system, and that nothing else writes here."
            )
            raise DepaggError("this shard is not as its worker left it", hint, task.outputs[0])
        total.add(tally, job.reviewed)
    total.counts["shards",], total.counts["skipped_shards",] = len(tasks), len(tasks) - len(pending)
    return total


def _task(shard: Shard, folders: Targets, gold: Gold | None, options: str) -> _Task:
    name = shard.name or ""
    stem, compression = os.path.splitext(name)
    table = f"{stem}.tsv{compression}" if compression in COMPRESSED_SUFFIXES else f"{name}.tsv"

    def within(folder: object, file: str) -> str:
        return os.path.abspath(os.path.join(str(folder), file))

    targets = Targets(
        within(folders.output, name),
        folders.rejected and within(folders.rejected, name),
        folders.table and within(folders.table, table),
    )
    sources: list[Source] = [*shard.corpus.sources, *([gold.source] if gold else [])]
    inputs = [(source.path, source.encoding, _stamp(source.path)) for source in sources]
    record = Path(within(folders.output, RECORDS), f"{_digest(name)}.json")
    return _Task(
        shard, targets, gold, record, _digest(options, inputs, shard.corpus.formats, targets)
    )


def _digest(*things: object) -> str:
    return hashlib.sha256(ascii(things).encode()).hexdigest()[:32]


def _stamp(path: str | None) -> list[int]:
    """Enough to tell that a file has changed, without reading it."""
    try:
        status = os.stat(path or "")
    except OSError:
        return [0, 0]
    return [status.st_size, status.st_mtime_ns]


def _finished(task: _Task) -> Tally | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads(task.record.read_bytes())
        if record["fingerprint"] == task.fingerprint and record["outputs"] == list(
            map(_stamp, task.outputs)
        ):
            return Tally.from_json(record["tally"])
    return None


def _prepare_folders(tasks: Sequence[_Task]) -> None:
    for folder in {
        Path(path).parent for task in tasks for path in (*task.outputs, str(task.record))
    }:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for leftover in folder.glob(f".*{PARTIAL_SUFFIX}"):
                leftover.unlink(missing_ok=True)
        except OSError as error:
            hint = "Check the path and its permissions."
            raise DepaggError(f"cannot write here: {error.strerror}", hint, str(folder)) from None


def _merge_shard(job: Job, workers: Workers, task: _Task) -> None:
    with writing() as open_output:
        tally = merge_corpus(job, task.shard.corpus, task.targets, open_output, task.gold, workers)
    outputs = list(map(_stamp, task.outputs))
    record = {"fingerprint": task.fingerprint, "outputs": outputs, "tally": tally.to_json()}
    write_whole(task.record, json.dumps(record).encode())
