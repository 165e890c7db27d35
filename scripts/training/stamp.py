"""Hashes of the features and the panels that weights were trained on."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from depagg.merging.networks import Features
from depagg.merging.trained import ArcFeatures
from scripts.panels import PanelFiles
from scripts.training.outlooks import contest_of
from scripts.training.reading import case_of, first_block, read_files
from scripts.training.tasks import ARC_TASKS, untrained

# Frozen parses that differ in tokens, sentence breaks, lemmas and FEATS as well as in arcs.
GOLDEN = Path(__file__).parents[2] / "tests/released/0.2.0/panels/disputed"


def stamp_of(panels: Iterable[PanelFiles]) -> dict[str, str]:
    return {"features": features_hash(), "panels": _panels_hash(panels)}


def features_hash() -> str:
    """Hash every feature that training uses, as the code now computes it on the golden parses.

    Each is reduced to a rounded weighted mean, which the last bits of a logarithm do not change.
    """
    summary = {}
    for at, table in enumerate(_golden_features()):
        for name, values in table.items():
            weights = 1 + np.arange(np.size(values)) % 7
            summary[f"{at} {name}"] = round(1000 * np.average(np.ravel(values), weights=weights))
    return _digest([json.dumps(summary, sort_keys=True).encode()])


def _golden_features() -> Iterator[Features]:
    paths, weights = sorted(GOLDEN.iterdir()), untrained()
    gold, sources = read_files(paths[0], paths)
    for subset in sources, sources[:1]:
        case = case_of("", first_block(subset), gold, weights, 0)
        candidates, rated = case.fresh_candidates(), case.rated.features
        votes = candidates.arcs.votes
        block = ArcFeatures(candidates, case.scorer(votes, weights))
        yield from (rated.values, rated.overall)
        yield from (block.of(name, ARC_TASKS[name].views) for name in block.rows)
        yield from (
            dict(zip(x.numbers, x.values.T / 32, strict=True)) for x in case.disputes.values()
        )
        if len(parsers := (contest := contest_of(case, weights)[0]).parsers) > 1:
            yield from (
                contest.of_parsers(),
                contest.of_merge(np.ones(len(parsers)) / len(parsers)),
            )


def _panels_hash(panels: Iterable[PanelFiles]) -> str:
    paths = (path for panel in panels for path in (panel.gold, *panel.systems))
    return _digest(sorted(hashlib.sha256(path.read_bytes()).digest() for path in paths))


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
