"""The benchmark's measurements, and the ratios between them that have targets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scripts.bench.cases import (
    CHECKED,
    FAMILIES,
    FLOOR,
    LEARNT,
    ONE_JOB,
    RELEASE,
    TREEBANK,
    TWO_JOBS,
    USUAL,
    VALID,
    Case,
)
from scripts.reporting import Cell, Table


class Usage(NamedTuple):
    seconds: float
    megabytes: float


# A case's name and a command.
Run = tuple[str, str]
# A command that was not run, or failed, is absent.
Measurements = Mapping[Run, Usage]


class Target(NamedTuple):
    name: str
    measure: str  # a field of Usage
    run: Run
    over: Run | None
    bound: float
    is_least: bool = False

    def value(self, measured: Measurements) -> float | None:
        if self.run not in measured or (self.over and self.over not in measured):
            return None
        unit = getattr(measured[self.over], self.measure) if self.over else 1.0
        return getattr(measured[self.run], self.measure) / unit


def _over_floor(name: str, case: str, command: str, bound: float) -> Target:
    return Target(
        f"{name}: time over the floor's", "seconds", (case, command), (case, FLOOR), bound
    )


def _learning(name: str, case: str, command: str) -> tuple[Target, Target]:
    return (
        Target(
            f"{name}: time over a plain merge's", "seconds", (case, command), (case, ONE_JOB), 20
        ),
        Target(f"{name}: peak MB", "megabytes", (case, command), None, 1000),
    )


_HEADLINE, _LONG = ("shared", ONE_JOB), ("long", ONE_JOB)
TARGETS = (
    _over_floor("the default, shared segmentation", "shared", ONE_JOB, 3),
    _over_floor("the default, differing segmentation", "differing", ONE_JOB, 3.5),
    _over_floor("families, shared segmentation", "shared", FAMILIES, 2.2),
    _over_floor("families, differing segmentation", "differing", FAMILIES, 2.2),
    Target(
        "the default: time over that of families", "seconds", _HEADLINE, ("shared", FAMILIES), 1.5
    ),
    Target("peak MB, 5 parsers", "megabytes", _HEADLINE, None, 300),
    Target("peak MB, 25 parsers", "megabytes", ("wide", ONE_JOB), None, 500),
    Target(
        "ten times the words: speed-up from two jobs",
        "seconds",
        _LONG,
        ("long", TWO_JOBS),
        1.7,
        True,
    ),
    Target("ten times the words: growth in time", "seconds", _LONG, _HEADLINE, 10),
    Target("ten times the words: growth in memory", "megabytes", _LONG, _HEADLINE, 1.25),
    Target("one file shuffled: time over none", "seconds", ("shuffled", ONE_JOB), _HEADLINE, 2),
    Target(
        "the usual case: time over the release's",
        "seconds",
        ("usual", USUAL),
        ("usual", RELEASE),
        1,
    ),
    Target("--valid: time over the default's", "seconds", ("shared", VALID), _HEADLINE, 1.3),
    Target("a learnt model: time over the default's", "seconds", ("shared", LEARNT), _HEADLINE, 2),
    Target("a learnt model: peak MB", "megabytes", ("shared", LEARNT), None, 300),
    *_learning("learning from checked words", "checked", CHECKED),
    *_learning("learning from a treebank", "treebank", TREEBANK),
)


def runs_for(words: Sequence[str]) -> set[Run]:
    """Return the runs needed by the targets that have any of these words in their names."""
    targets = [target for target in TARGETS if any(word in target.name for word in words)]
    return {run for target in targets for run in (target.run, target.over) if run}


def measurements_table(
    measured: Measurements, cases: Mapping[str, Case], notes: Sequence[str]
) -> Table:
    rows: list[list[Cell]] = []
    for (case, command), usage in measured.items():
        floor = measured.get((case, FLOOR))
        ratio = usage.seconds / floor.seconds if floor else None
        rows.append([*cases[case], command, usage.seconds, ratio, round(usage.megabytes)])
    header = [*Case._fields, "command", "seconds", "× floor", "peak MB"]
    return Table("bench", "Time and memory", header, rows, notes)


def targets_table(measured: Measurements, headline: Case) -> Table:
    rows: list[list[Cell]] = []
    for target in TARGETS:
        value, verdict = target.value(measured), "not measured"
        if value is not None:
            is_met = value >= target.bound if target.is_least else value <= target.bound
            verdict = "yes" if is_met else "no"
        bound = f"at {'least' if target.is_least else 'most'} {target.bound:g}"
        rows.append([target.name, value, bound, verdict])
    note = f"One job and {headline}, unless said. The targets are set for a million words."
    return Table(
        "bench-targets", "Against the targets", ["measure", "value", "target", "met"], rows, [note]
    )
