"""What the page's overview says of the parsers, from a `merge --json` report."""

from collections.abc import Mapping, Sequence
from typing import Any

from depagg.report.tables import family_name

Parser = dict[str, Any]


def overview(report: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values that the overview's templates use."""
    ranking = _ranking(report)
    families = _families(ranking)
    shared = (members[0]["family"] for members in families if members[1:])
    return {
        "ranking": ranking,
        "families": families,
        "family_names": {family: family_name(at) for at, family in enumerate(shared)},
        "agreement_range": _agreement_range(report["agreement"]),
        "warnings": report["warnings"],
        "leaders": _leaders(report, ranking),
        "learnt": report.get("learnt"),
    }


def _leaders(report: Mapping[str, Any], ranking: list[Parser]) -> list[Parser]:
    """Return the best parser, or those that may be, in the order of the ranking.

    The gold decides if there is one. Otherwise the estimates decide only through the verdict,
    which names nobody for an older model.
    """
    if report["scores"]:
        highest = max(parser["score"]["las"] for parser in ranking)
        return [parser for parser in ranking if parser["score"]["las"] == highest]
    verdict = report.get("verdict") or {"winner": None, "contenders": []}
    names = verdict["contenders"] if verdict["winner"] is None else [verdict["winner"]]
    return [parser for parser in ranking if parser["name"] in names]


def _ranking(report: Mapping[str, Any]) -> list[Parser]:
    """The parsers best first, with their `rank`, `place` among the inputs and gold `score`."""
    scores = report["scores"]["systems"][2:] if report["scores"] else None
    parsers = [
        {**parser, "place": place, "score": scores[place] if scores else None}
        for place, parser in enumerate(report["parsers"])
    ]
    parsers.sort(key=lambda parser: (-parser["accuracy"], parser["name"]))
    return [{**parser, "rank": rank} for rank, parser in enumerate(parsers, 1)]


def _families(ranking: list[Parser]) -> list[list[Parser]]:
    """The parsers by family, the families in the order of their best members."""
    families: dict[int, list[Parser]] = {}
    for parser in ranking:
        families.setdefault(parser["family"], []).append(parser)
    return list(families.values())


def _agreement_range(agreement: Sequence[Sequence[float]]) -> tuple[float, float]:
    """The ends of the heat map's scale.

    It starts at the lowest tenth of the pairs, or one broken parser would leave all the others
    in a single shade.
    """
    pairs = sorted(value for place, row in enumerate(agreement) for value in row[:place])
    return (pairs[len(pairs) // 10], pairs[-1]) if pairs else (0, 100)
