"""Merge a corpus in shards into a folder, and pick up after a run that was stopped."""

import hashlib
import json
import os
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from depagg._version import __version__
from depagg.annotations.plan import ShardChecks
from depagg.corpus.shards import Shard, counterparts
from depagg.corpus.sources import Source
from depagg.errors import DepaggError
from depagg.fitted.store import encode_model
from depagg.io.outputs import remove_leftovers, split_compression, write_whole, writing
from depagg.io.overwriting import RECORDS
from depagg.io.paths import STDOUT, refuse_clashes
from depagg.options import Progress
from depagg.parallel.workers import run_tasks, usable_cores
from depagg.running.block import Job
from depagg.running.run import Gold, Targets, Workers, merge_corpus
from depagg.running.tally import Tally, from_json, to_json

_BYTES_WORTH_WORKERS = 20_000_000


class _Task(NamedTuple):
    shard: Shard
    checks: ShardChecks
    targets: Targets
    gold: Gold | None
    record: Path
    fingerprint: str

    @property
    def outputs(self) -> list[str]:
        return [path for path in vars(self.targets).values() if isinstance(path, str)]


def make_folders(targets: Targets) -> None:
    """Early, so that a wrong path is refused before the fit and a report can go inside."""
    folders = []
    for folder in filter(None, vars(targets).values()):
        if not isinstance(folder, str | os.PathLike) or folder == STDOUT:
            hint = "Name one with -o, and one for each of --rejected and --confidence-table."
            raise DepaggError("folders of shards are merged into a folder", hint)
        if os.path.exists(folder) and not os.path.isdir(folder):
            hint = "With folders as inputs, every output is a folder too."
            raise DepaggError("this is a file, not a folder", hint, os.fspath(folder))
        folders.append(Path(folder))
    for folder in folders:
        _prepare(folder, ())


def merge_folders(
    job: Job,
    shards: Sequence[Shard],
    checks: Sequence[ShardChecks],
    targets: Targets,
    gold: Gold | None,
    workers: Workers,
    inputs: Iterable[object],
    progress: Progress | None,
) -> Tally:
    """`inputs` are the paths that no shard's output may land on."""
    models = {"model": job.model, "uncorrected": job.uncorrected}
    saved = {name: model and encode_model(model) for name, model in models.items()}
    options = vars(job) | saved, gold and gold.scoring
    golds = (
        [replace(gold, source=each) for each in counterparts(gold.source, shards)]
        if gold
        else [None] * len(shards)
    )
    digest = _digest(__version__, options)
    tasks = [_task(*each, targets, digest) for each in zip(shards, checks, golds, strict=True)]
    # An output folder may hold an input, or another output.
    refuse_clashes([path for task in tasks for path in task.outputs], inputs)
    pending = [task for task in tasks if _finished(task) is None]
    _prepare_folders(pending)
    copies = [str(copy) for task in pending if (copy := _copy_if_edited(task))]
    size = sum(_stamp(source.path)[0] for task in pending for source in task.shard.corpus.sources)
    jobs = workers.jobs or (usable_cores() if size > _BYTES_WORTH_WORKERS else 1)
    # A lone shard is shared out by blocks instead.
    within = Workers(jobs if len(pending) == 1 and not workers.scheduler else 1)
    merge = partial(_merge_shard, job, within)
    results = run_tasks(merge, pending, min(jobs, len(pending)), workers.scheduler)
    try:
        with closing(results):
            for done, _ in enumerate(results, 1):
                if progress:
                    progress("shards", done, len(pending))
    finally:
        _prepare_folders(pending)  # A worker that was killed leaves its partial files.
    total = Tally([])
    for task in tasks:
        if (tally := _finished(task)) is None:
            hint = (
                "Check that all workers share this file system, and that nothing else writes here."
            )
            raise DepaggError("this shard is not as its worker left it", hint, task.outputs[0])
        total.add(tally, job.writing.reviewed)
    total.stale_shards, total.edited_shards = _stale_outputs(tasks), copies
    total.shards, total.skipped_shards = len(tasks), len(tasks) - len(pending)
    return total


def _copy_if_edited(task: _Task) -> Path | None:
    """Copy an output that has changed since it was merged, since it may hold a person's work."""
    size, time = _stamp(output := task.outputs[0])
    try:
        record = json.loads(task.record.read_bytes())
        # Copying a folder changes its times, and older records have no checksum.
        is_same = size == record["outputs"][0][0]
        if is_same and time != record["outputs"][0][1] and "checksum" in record:
            is_same = record["checksum"] == _checksum(output)
        if is_same or not size:
            return None
    except (OSError, ValueError, LookupError, TypeError):
        return None
    _prepare(folder := task.record.parent / "edited", ())
    try:
        return Path(shutil.copy2(output, folder / f"{time}-{os.path.basename(output)}"))
    except OSError as error:
        cause = f"this output has been edited, and cannot be copied: {error.strerror}"
        raise DepaggError(cause, "Move it elsewhere.", output) from None


def _stale_outputs(tasks: Sequence[_Task]) -> list[str]:
    """What an earlier run merged into this folder from shards that the inputs no longer have."""
    records, stale = tasks[0].record.parent, []
    for path in set(records.glob("*.json")) - {task.record for task in tasks}:
        with suppress(OSError, ValueError, KeyError, TypeError):
            if (output := records.parent / json.loads(path.read_bytes())["shard"]).exists():
                stale.append(str(output))
    return sorted(stale)


def _task(
    shard: Shard, checks: ShardChecks, gold: Gold | None, folders: Targets, options: str
) -> _Task:
    name = shard.name or ""
    table = ".tsv".join(split_compression(name))

    def within(folder: Any, file: str) -> str:
        return os.path.abspath(os.path.join(folder, file))

    targets = Targets(
        within(folders.output, name),
        folders.rejected and within(folders.rejected, name),
        folders.table and within(folders.table, table),
    )
    sources: list[Source] = [*shard.corpus.sources, *([gold.source] if gold else [])]
    inputs = [(source.path, source.reading, _stamp(source.path)) for source in sources]
    record = Path(within(folders.output, RECORDS), f"{_digest(name)}.json")
    fingerprint = _digest(options, shard.corpus.rule, inputs, targets, checks)
    return _Task(shard, checks, targets, gold, record, fingerprint)


def _digest(*things: object) -> str:
    return hashlib.sha256(ascii(things).encode()).hexdigest()[:32]


def _stamp(path: str | None) -> list[int]:
    """Enough to tell that a file has changed, without reading it."""
    try:
        status = os.stat(path or "")
    except OSError:
        return [0, 0]
    return [status.st_size, status.st_mtime_ns]


def _checksum(path: str) -> int:
    checksum = 0
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _finished(task: _Task) -> Tally | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads(task.record.read_bytes())
        if record["fingerprint"] == task.fingerprint and record["outputs"] == list(
            map(_stamp, task.outputs)
        ):
            return cast(Tally, from_json(Tally, record["tally"]))
    return None


def _prepare_folders(tasks: Sequence[_Task]) -> None:
    names = defaultdict(list)
    for path in (Path(path) for task in tasks for path in (*task.outputs, str(task.record))):
        names[path.parent].append(path.name)
    for folder, own in names.items():
        _prepare(folder, own)


def _prepare(folder: Path, names: Iterable[str]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        remove_leftovers(folder, names)
    except OSError as error:
        hint = "Check the path and its permissions."
        raise DepaggError(f"cannot write here: {error.strerror}", hint, str(folder)) from None


def _merge_shard(job: Job, workers: Workers, task: _Task) -> None:
    with writing(at_once=True) as open_output:
        writers = task.targets.opened(open_output)
        tally = merge_corpus(
            job, task.shard.corpus, task.checks, writers, task.gold, workers, shard=task.shard.name
        )
    record = {
        "shard": task.shard.name,
        "fingerprint": task.fingerprint,
        "outputs": list(map(_stamp, task.outputs)),
        "checksum": _checksum(task.outputs[0]),
        "tally": to_json(tally),
    }
    write_whole(task.record, json.dumps(record).encode(), at_once=True)
