"""Merge a corpus in shards into a folder, and pick up after a run that was stopped."""

import hashlib
import json
import os
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from depagg._version import __version__
from depagg.conll.checksums import written_as
from depagg.conll.inputs import CHUNK_BYTES
from depagg.conll.outputs import STDOUT, remove_leftovers, split_compression, writing
from depagg.conll.overwriting import paths_among, refuse_answers, refuse_clashes
from depagg.conll.sources import files_below
from depagg.conll.write import to_bytes
from depagg.corpus.job import Job
from depagg.corpus.locating import ShardAnnotation
from depagg.corpus.run import ShardInputs, merge_shard
from depagg.corpus.sink import Outputs
from depagg.corpus.tally import Tally, from_json, to_json
from depagg.corpus.workers import Workers, run_tasks
from depagg.errors import DepaggError
from depagg.machine import usable_cores
from depagg.merging.model_file import encode_model
from depagg.options import FitTextKeywords, Options, Writable, options_of

RECORDS = ".depagg"  # in an output folder: marks it as one, and holds the records of its shards

_BYTES_WORTH_WORKERS = 20_000_000
# These reach a shard only through the model or the inputs, or change no byte of it.
_NOT_IN_FINGERPRINT = {
    *options_of(FitTextKeywords),
    *("model", "html", "review_file", "review", "jobs", "scheduler"),
}


class _Record(NamedTuple):
    """What a run notes of each shard that it finishes."""

    shard: str
    fingerprint: str  # of all that its outputs depend on
    outputs: list[list[int]]  # each one's size and time
    checksums: list[str]  # each one's; releases up to 0.3.0 recorded none
    checksum: int | None  # 0.3.0's CRC-32 of the first output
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


def refuse_shard_clashes(outputs: Sequence[str], inputs: Sequence[str]) -> None:
    """Refuse an output that has the path of a shard, or of its record, in an output folder."""
    folders = [Path(path) for path in inputs if os.path.isdir(path)]
    real = {path: Path(os.path.realpath(path)) for path in outputs if folders}
    for path, place in real.items():
        for within in (place.relative_to(x) for x in real.values() if x in place.parents):
            plain = split_compression(str(within))[0]
            names = {plain, plain.removesuffix(".tsv")}
            if within.parts[0] == RECORDS or any(_has_shard(f, n) for f in folders for n in names):
                raise DepaggError("a merged shard has this path", "Give it another name.", path)


def _has_shard(folder: Path, name: str) -> bool:
    path = folder / name
    beside = os.listdir(path.parent) if path.parent.is_dir() else []
    return any(split_compression(x)[0] == path.name and (path.parent / x).is_file() for x in beside)


def make_folders(output: Writable | None, options: Options, inputs: Sequence[str]) -> None:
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
    reports = paths_among([options.html, options.review_file])
    refuse_shard_clashes([*map(str, folders), *reports], inputs)
    for folder in folders:
        if folder.is_dir() and not (folder / RECORDS).is_dir():
            _refuse_others_files(folder, folders[0] / RECORDS, inputs)
    for folder in folders:
        _prepare_folder(folder / RECORDS, ())


def _refuse_others_files(folder: Path, records: Path, inputs: Sequence[str]) -> None:
    """Refuse a folder that has a file which no merge wrote, and which this one does not read."""
    recorded = filter(None, map(_read_record, records.glob("*.json")))
    stamps = {tuple(stamp) for record in recorded for stamp in record.outputs}
    read = {Path(os.path.realpath(path)) for path in inputs}
    for path in files_below(str(folder)):
        real, (size, time) = Path(os.path.realpath(path)), _size_and_time(path)
        is_input = read.intersection([real, *real.parents])
        if size and not (is_input or (size, time) in stamps or written_as(path)):
            cause = f"this folder has files that no merge wrote, such as {path}"
            raise DepaggError(cause, "Name a new or empty folder.", str(folder))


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
    for path in (path for task in pending for path in task.outputs if os.path.isfile(path)):
        refuse_answers(path)  # before any shard is written
    _prepare_folders(pending)
    try:
        copies = _merge_pending(job, pending, options)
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
        total.shard_texts.append(tally.text)
    total.stale_shards, total.edited_shards = _stale_outputs(tasks), copies
    total.shards, total.skipped_shards = len(tasks), len(tasks) - len(pending)
    return total


def _merge_pending(job: Job, tasks: Sequence[_ShardTask], options: Options) -> list[str]:
    """Merge these shards, and return the paths of the copies that are kept of edited outputs."""
    sources = (source for task in tasks for source in task.inputs.shard.corpus.sources)
    is_large = sum(_size_and_time(source.path)[0] for source in sources) > _BYTES_WORTH_WORKERS
    jobs = options.jobs or (usable_cores() if is_large else 1)
    # A lone shard is shared out by blocks instead.
    block_workers = Workers(jobs if len(tasks) == 1 and not options.scheduler else 1)
    work = partial(_merge_and_record, job, block_workers)
    copies = []
    with closing(run_tasks(work, tasks, min(jobs, len(tasks)), options.scheduler)) as results:
        for done, kept in enumerate(results, 1):
            copies += kept
            if options.progress:
                options.progress("shards", done, len(tasks))
    return sorted(copies)


def _merge_and_record(job: Job, workers: Workers, task: _ShardTask) -> list[str]:
    earlier = _read_record(task.record)
    with writing(at_once=True) as open_output:
        files = {path: open_output(path) for path in task.outputs}
        for path, file in files.items():
            file.vouches_for = partial(_is_as_recorded, earlier, path)
        sides = (files[path] if path else None for path in task.paths[1:])
        outputs = Outputs(files[task.outputs[0]], *sides)
        tally, _ = merge_shard(job, task.inputs, outputs, workers, None)
    record = {
        "shard": task.inputs.shard.name,
        "fingerprint": task.fingerprint,
        "outputs": list(map(_size_and_time, task.outputs)),
        "checksums": [file.checksum for file in files.values()],
        "tally": to_json(tally),
    }
    with writing(at_once=True) as open_output:
        saved = open_output(task.record)
        saved.holds = None
        saved.write(json.dumps(record).encode())
    return [file.copy for file in files.values() if file.copy]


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
    shipped = []
    if job.model.builtin:  # These weights are not in the model.
        from depagg.learning.parser import Parser
        from depagg.merging import joining

        shipped = [Parser.shipped().digest, joining.SHIPPED.read_bytes()]
    return _digest(__version__, models, job.order, chosen, job.options.reviewed, *shipped)


def _contents(corrections: ShardAnnotation) -> list[object]:
    """Return all of a shard's corrections that its output depends on, in plain values."""
    contents: list[object] = [sorted(corrections.continuing), sorted(corrections.earlier_ids)]
    for block, each in corrections.by_block.items():
        contents += [block, to_bytes(each.table), each.start.tolist(), each.is_echo.tolist()]
        own = each.own
        contents += [to_bytes(own.table), own.bounds.tolist(), own.says, own.sent_ids]
        contents += [marks.tolist() for marks in each.edited.values()]
        contents += [each.no_feats.tolist()]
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
        checksums = list(saved.get("checksums", [])), saved.get("checksum")
        record = _Record(
            str(saved["shard"]), saved["fingerprint"], stamps, *checksums, saved["tally"]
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


def _is_as_recorded(record: _Record | None, path: str, checksum: str) -> bool:
    """Whether a record shows that a merge wrote this file, perhaps on another machine."""
    if record is None:
        return False
    if record.checksums:
        return checksum in record.checksums
    if _size_and_time(path) in record.outputs:
        return True
    if record.checksum is None:
        return False
    crc = 0
    with open(path, "rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            crc = zlib.crc32(chunk, crc)
    return crc == record.checksum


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
