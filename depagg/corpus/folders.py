"""Merge a corpus in shards into a folder, and pick up after a run that was stopped."""

import hashlib
import json
import os
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from depagg._version import __version__
from depagg.conll.outputs import STDOUT, remove_leftovers, split_compression, write_whole, writing
from depagg.conll.overwriting import RECORDS, refuse_clashes
from depagg.conll.write import to_bytes
from depagg.corpus.job import Job
from depagg.corpus.locating import ShardAnnotation
from depagg.corpus.run import ShardInputs, merge_shard
from depagg.corpus.sink import Outputs
from depagg.corpus.tally import Tally, from_json, to_json
from depagg.corpus.workers import Workers, run_tasks
from depagg.errors import DepaggError
from depagg.machine import usable_cores
from depagg.merging.model import encode_model
from depagg.options import FitKeywords, Options, Writable, options_of

_BYTES_WORTH_WORKERS = 20_000_000
# These reach a shard only through the model or the inputs, or change no byte of it.
_NOT_IN_FINGERPRINT = {
    *options_of(FitKeywords),
    *("model", "html", "review_file", "review", "jobs", "scheduler"),
}


class _Record(NamedTuple):
    """What a run notes of each shard that it finishes."""

    shard: str
    fingerprint: str  # of all that its outputs depend on
    outputs: list[list[int]]  # each one's size and time
    checksum: int | None  # of the first output
    tally: Any  # as JSON


class _ShardTask(NamedTuple):
    inputs: ShardInputs
    paths: list[str | None]  # for each of Outputs
    record: Path
    fingerprint: str

    @property
    def outputs(self) -> list[str]:
        """The paths that are written, the merge's first."""
        return [path for path in self.paths if path]


def make_folders(output: Writable | None, options: Options) -> None:
    """Make the outputs' folders early: a wrong path is refused, and a report can go inside."""
    folders = []
    sides = [side for side in (options.rejected, options.confidence_table) if side is not None]
    for folder in (output, *sides):
        if not isinstance(folder, str | os.PathLike) or folder == STDOUT:
            hint = "Name one with -o, and one for each of --rejected and --confidence-table."
            raise DepaggError("folders of shards are merged into a folder", hint)
        if os.path.exists(folder) and not os.path.isdir(folder):
            hint = "With folders as inputs, every output is a folder too."
            raise DepaggError("this is a file, not a folder", hint, os.fspath(folder))
        folders.append(Path(folder))
    for folder in folders:
        _prepare_folder(folder, ())


def merge_folders(
    job: Job,
    shards: Sequence[ShardInputs],
    output: Writable | None,
    options: Options,
    inputs: Iterable[object],
) -> Tally:
    """Merge the unfinished shards, and return the tally of all. No output may land on `inputs`."""
    folders, digest = (output, options.rejected, options.confidence_table), _digest_of_job(job)
    tasks = [_task(shard, folders, digest) for shard in shards]
    # An output folder may hold an input, or another output.
    refuse_clashes([path for task in tasks for path in task.outputs], inputs)
    pending = [task for task in tasks if _tally_if_finished(task) is None]
    _prepare_folders(pending)
    copies = [str(copy) for task in pending if (copy := _copy_if_edited(task))]
    try:
        _merge_pending(job, pending, options)
    finally:
        _prepare_folders(pending)  # A worker that was killed leaves its partial files.
    total = Tally([])
    for task in tasks:
        if (tally := _tally_if_finished(task)) is None:
            hint = (
                "Check that all workers share this file system, and that nothing else writes here."
            )
            raise DepaggError("this shard is not as its worker left it", hint, task.outputs[0])
        total.add(tally, options.reviewed)
    total.stale_shards, total.edited_shards = _stale_outputs(tasks), copies
    total.shards, total.skipped_shards = len(tasks), len(tasks) - len(pending)
    return total


def _merge_pending(job: Job, tasks: Sequence[_ShardTask], options: Options) -> None:
    sources = (source for task in tasks for source in task.inputs.shard.corpus.sources)
    is_large = sum(_size_and_time(source.path)[0] for source in sources) > _BYTES_WORTH_WORKERS
    jobs = options.jobs or (usable_cores() if is_large else 1)
    # A lone shard is shared out by blocks instead.
    block_workers = Workers(jobs if len(tasks) == 1 and not options.scheduler else 1)
    work = partial(_merge_and_record, job, block_workers)
    with closing(run_tasks(work, tasks, min(jobs, len(tasks)), options.scheduler)) as results:
        for done, _ in enumerate(results, 1):
            if options.progress:
                options.progress("shards", done, len(tasks))


def _merge_and_record(job: Job, workers: Workers, task: _ShardTask) -> None:
    with writing(at_once=True) as open_output:
        sides = (open_output(path) if path else None for path in task.paths[1:])
        outputs = Outputs(open_output(task.outputs[0]), *sides)
        tally, _ = merge_shard(job, task.inputs, outputs, workers, None)
    name, stamps = task.inputs.shard.name or "", list(map(_size_and_time, task.outputs))
    record = _Record(name, task.fingerprint, stamps, outputs.merge.checksum, to_json(tally))
    write_whole(task.record, json.dumps(record._asdict()).encode(), at_once=True)


def _task(inputs: ShardInputs, folders: Sequence[Any], job_digest: str) -> _ShardTask:
    name, corpus = inputs.shard.name or "", inputs.shard.corpus
    plain_name, compression = split_compression(name)
    files = name, name, f"{plain_name}.tsv{compression}"  # for each of Outputs
    paths = [
        None if folder is None else os.path.abspath(os.path.join(folder, file))
        for folder, file in zip(folders, files, strict=True)
    ]
    sources = [*corpus.sources, inputs.gold] if inputs.gold else corpus.sources
    read = [(source.path, source.reading, _size_and_time(source.path)) for source in sources]
    fingerprint = _digest(job_digest, corpus.rule, read, paths, _contents(inputs.corrections))
    record = Path(os.path.abspath(folders[0]), RECORDS, f"{_digest(name)}.json")
    return _ShardTask(inputs, paths, record, fingerprint)


def _digest_of_job(job: Job) -> str:
    models = [model and encode_model(model) for model in (job.model, job.uncorrected)]
    chosen = {name: x for name, x in vars(job.options).items() if name not in _NOT_IN_FINGERPRINT}
    return _digest(__version__, models, job.order, chosen, job.options.reviewed)


def _contents(corrections: ShardAnnotation) -> list[object]:
    """Return all of a shard's corrections that its output depends on, in plain values."""
    contents: list[object] = [sorted(corrections.continuing)]
    for block, each in corrections.by_block.items():
        contents += [block, to_bytes(each.table), each.start.tolist(), each.is_echo.tolist()]
        contents += [marks.tolist() for marks in each.edited.values()]
        contents += [each.file.is_in(*each.files_with_feats).tolist()]
    return contents


def _digest(*things: object) -> str:
    return hashlib.sha256(ascii(things).encode()).hexdigest()[:32]


def _size_and_time(path: str | None) -> list[int]:
    """Return enough to tell that a file has changed, without reading it; zeros if it is missing."""
    try:
        status = os.stat(path or "")
    except OSError:
        return [0, 0]
    return [status.st_size, status.st_mtime_ns]


def _read_record(path: Path) -> _Record | None:
    """Return a record of any release, or None if it is missing or damaged."""
    try:
        saved = json.loads(path.read_bytes())
        stamps = [[int(size), int(time)] for size, time in saved["outputs"]]
        record = _Record(
            str(saved["shard"]), saved["fingerprint"], stamps, saved.get("checksum"), saved["tally"]
        )
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return record if stamps else None


def _tally_if_finished(task: _ShardTask) -> Tally | None:
    """Return a shard's counts, if its outputs are as a run of the same job left them."""
    record, stamps = _read_record(task.record), list(map(_size_and_time, task.outputs))
    if record and (record.fingerprint, record.outputs) == (task.fingerprint, stamps):
        with suppress(ValueError, KeyError, TypeError):
            tally: Tally = from_json(Tally, record.tally)
            return tally
    return None


def _copy_if_edited(task: _ShardTask) -> Path | None:
    """Copy an output that has changed since it was merged, since it may hold a person's work."""
    output, record = task.outputs[0], _read_record(task.record)
    size, time = _size_and_time(output)
    try:
        if not (record and size and _is_edited(output, record)):
            return None
        _prepare_folder(folder := task.record.parent / "edited", ())
        return Path(shutil.copy2(output, folder / f"{time}-{os.path.basename(output)}"))
    except OSError as error:
        cause = f"this output has been edited, and cannot be copied: {error.strerror}"
        raise DepaggError(cause, "Move it elsewhere.", output) from None


def _is_edited(output: str, record: _Record) -> bool:
    (size, time), (merged_size, merged_time) = _size_and_time(output), record.outputs[0]
    if size != merged_size:
        return True
    # A new time alone proves nothing, as copying a folder sets it. Older records have no checksum.
    if time == merged_time or record.checksum is None:
        return False
    checksum = 0
    with open(output, "rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum != record.checksum


def _stale_outputs(tasks: Sequence[_ShardTask]) -> list[str]:
    """Return what an earlier run merged into this folder from shards that the inputs lack."""
    folder = tasks[0].record.parent
    records = map(_read_record, set(folder.glob("*.json")) - {task.record for task in tasks})
    outputs = (str(folder.parent / record.shard) for record in records if record)
    return sorted(filter(os.path.exists, outputs))


def _prepare_folders(tasks: Sequence[_ShardTask]) -> None:
    names = defaultdict(list)
    for path in (Path(path) for task in tasks for path in (*task.outputs, str(task.record))):
        names[path.parent].append(path.name)
    for folder, own in names.items():
        _prepare_folder(folder, own)


def _prepare_folder(folder: Path, names: Iterable[str]) -> None:
    """Make a folder, and remove from it the partial files of outputs with these names."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        remove_leftovers(folder, names)
    except OSError as error:
        hint = "Check the path and its permissions."
        raise DepaggError(f"cannot write here: {error.strerror}", hint, str(folder)) from None
