"""Which of a panel's parsers the scoreboard merges. The gold picks them."""

import csv
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scripts.training.subsets import kin_pairs

ALL, TOP3, SPREAD5, WEAK, ONE = "all", "top3", "spread5", "top3+weak", "one"
SUBSETS = (ALL, TOP3, SPREAD5, "strong2", "strong3", "kin3", WEAK, ONE)

Row = Mapping[str, str]


@dataclass(frozen=True)
class Subset:
    kind: str
    systems: list[Path]  # by name, so that their order says nothing of their scores


def read_reference(root: Path) -> dict[tuple[str, str], Row]:
    """The rows of `reference.tsv` by panel and subset, if the folder has that file."""
    if not (path := root / "reference.tsv").is_file():
        return {}
    with path.open(encoding="utf-8") as file:
        return {(row["panel"], row["subset"]): row for row in csv.DictReader(file, delimiter="\t")}


def subsets_of(
    panel: str,
    las: Mapping[Path, float],
    reference: Mapping[tuple[str, str], Row],
    seed: int,
    agreement: Callable[[], np.ndarray] | None = None,
) -> list[Subset]:
    """The reference's own subsets where it lists the panel, so that the figures compare.

    `agreement` gives that of each pair of parsers, in the order of `las`; kin3 needs it.
    """
    paths, draw = list(las), random.Random(f"{seed} {panel} scoreboard")
    ranked, size = sorted(paths, key=lambda path: -las[path]), len(paths)
    chosen = {ALL: ranked} | ({TOP3: ranked[:3]} if size > 3 else {})
    if size > 5:
        strong = ranked[: max(5, size // 2)]
        chosen[SPREAD5] = [ranked[(2 * fifth + 1) * size // 10] for fifth in range(5)]
        chosen |= {f"strong{n}": draw.sample(strong, n) for n in (2, 3)}
        if agreement and (pairs := kin_pairs(np.array([*las.values()]), agreement())):
            chosen["kin3"] = [draw.choice(ranked[: size // 4 + 1]), *(paths[k] for k in pairs[0])]
    for kind in ALL, TOP3, SPREAD5:
        if (row := reference.get((panel, kind))) and row["systems"] != "*":
            chosen[kind] = [path for path in paths if path.stem in row["systems"].split(",")]
    if size > 5:
        chosen[WEAK] = [*chosen[TOP3], [path for path in ranked if path not in chosen[TOP3]][-2]]
    chosen[ONE] = [draw.choice(ranked[: size // 2 + 1])]
    return [Subset(kind, sorted(systems)) for kind, systems in chosen.items()]
