"""The benchmark's measurements, and the ratios between them that have targets."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from scripts.reporting import Cell, Table

FLOOR, ONE_JOB, TWO_JOBS = "floor", "merge --jobs 1", "merge --jobs 2"
VOTE, CROWDKIT = "merge --method vote --jobs 1", "conllu + crowd-kit"
SHARED, DIFFERING = "shared", "differing"


class Case(NamedTuple):
    words: int
    parsers: int
    segmentation: str

    def __str__(self) -> str:
        return f"{self.words:,} words, {self.parsers} parsers, {self.segmentation} segmentation"


class Usage(NamedTuple):
    seconds: float
    megabytes: float


class Ratio(NamedTuple):
    name: str
    value: float
    at_most: float | None = None
    at_least: float | None = None

    def verdict(self) -> tuple[str | None, str | None]:
        if self.at_most:
            return f"at most {self.at_most:g}", "yes" if self.value <= self.at_most else "no"
        if self.at_least:
            return f"at least {self.at_least:g}", "yes" if self.value >= self.at_least else "no"
        return None, None


# By case and then by command. A command that was not run, or failed, is absent.
Measurements = Mapping[Case, Mapping[str, Usage]]
HEADLINE = Case(1_000_000, 5, SHARED)
PARALLEL_WORDS = 10_000_000


def measurements_table(measured: Measurements, notes: Sequence[str]) -> Table:
    rows: list[list[Cell]] = []
    for case, usages in measured.items():
        for command, usage in usages.items():
            ratio = usage.seconds / usages[FLOOR].seconds if FLOOR in usages else None
            rows.append([*case, command, usage.seconds, ratio, round(usage.megabytes)])
    header = [*Case._fields, "command", "seconds", "× floor", "peak MB"]
    return Table("bench", "Time and memory", header, rows, notes)


def targets_table(measured: Measurements) -> Table:
    rows: list[list[Cell]] = [
        [*case, ratio.name, ratio.value, *ratio.verdict()]
        for case in measured
        for ratio in _ratios(measured, case)
    ]
    header = [*Case._fields, "measure", "value", "target", "met"]
    note = f"Of `depagg {ONE_JOB}`. A ratio is shown when both of its runs were made."
    return Table("bench-targets", "Against the targets", header, rows, [note])


def _ratios(measured: Measurements, case: Case) -> Iterator[Ratio]:
    def usage(command: str, **changes: int | str | float) -> Usage | None:
        return measured.get(case._replace(**changes), {}).get(command)

    own = usage(ONE_JOB)
    if not own:
        return
    if floor := usage(FLOOR):
        limit = 3 if case == HEADLINE else None
        yield Ratio("time over the floor's", own.seconds / floor.seconds, limit)
    if case == HEADLINE:
        yield Ratio("peak MB", own.megabytes, at_most=600)
    if tenth := usage(ONE_JOB, words=case.words / 10):
        yield Ratio("time growth, 10 × the words", own.seconds / tenth.seconds, 11)
        yield Ratio("memory growth, 10 × the words", own.megabytes / tenth.megabytes, 1.25)
    if case.segmentation == DIFFERING and (shared := usage(ONE_JOB, segmentation=SHARED)):
        yield Ratio("time over shared segmentation's", own.seconds / shared.seconds, 2)
    if two := usage(TWO_JOBS):
        target = 1.5 if case.words >= PARALLEL_WORDS else None
        yield Ratio("speed-up from two jobs", own.seconds / two.seconds, at_least=target)
