"""Which of a panel's parsers the scoreboard merges, and the published figures for them."""

import csv
import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

ALL, TOP3, SPREAD5, RANDOM = "all", "top3", "spread5", "random"
SUBSETS = (ALL, TOP3, SPREAD5, RANDOM)
_RANDOM_SIZES = (3, 5, 10)

Row = Mapping[str, str]


@dataclass(frozen=True)
class Subset:
    kind: str
    systems: list[Path]  # by name, so that their order says nothing of their scores
    reference: Mapping[str, float] = field(default_factory=dict)


def read_reference(root: Path) -> dict[tuple[str, str], Row]:
    """The rows of `reference.tsv` by panel and subset, if the folder has that file."""
    if not (path := root / "reference.tsv").is_file():
        return {}
    with path.open(encoding="utf-8") as file:
        return {(row["panel"], row["subset"]): row for row in csv.DictReader(file, delimiter="\t")}


def subsets_of(
    panel: str, las: Mapping[Path, float], reference: Mapping[tuple[str, str], Row], seed: int
) -> list[Subset]:
    """The reference's own subsets where it lists the panel, so that the figures compare."""
    if (panel, ALL) in reference:
        rows = {kind: reference.get((panel, kind)) for kind in (ALL, TOP3, SPREAD5)}
        subsets = [_listed(kind, row, list(las)) for kind, row in rows.items() if row]
    else:
        ranked = sorted(las, key=lambda path: -las[path])
        middles = [ranked[int((fifth + 0.5) * len(ranked) / 5)] for fifth in range(5)]
        subsets = [Subset(ALL, sorted(las))]
        subsets += [Subset(TOP3, sorted(ranked[:3]))] * (len(ranked) > 3)
        subsets += [Subset(SPREAD5, sorted(middles))] * (len(ranked) > 5)
    draw = random.Random(f"{seed} {panel}")
    sizes = [size for size in _RANDOM_SIZES if size < len(las)]
    return subsets + [Subset(RANDOM, sorted(draw.sample(sorted(las), size))) for size in sizes]


def _listed(kind: str, row: Row, systems: list[Path]) -> Subset:
    names = row["systems"].split(",")
    chosen = [path for path in systems if names == ["*"] or path.stem in names]
    figures = {column: float(row[column]) for column in ("vote", "prototype") if row.get(column)}
    return Subset(kind, sorted(chosen), figures)
