"""Which parser is best, if that can be told, and the warning when the merge may trail it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from depagg.api.parsers import ParserRating
from depagg.errors import quote
from depagg.fitted.model import Fitted
from depagg.ud.roles import NATIVE

_LIKELY = 0.8
_CONTENDERS_HOLD = 0.9  # of the chance of being best
_GAMBLE = 0.1
_SETTLING_WORDS = 200
_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Verdict:
    """Either a winner or some contenders; neither for an older model, which did not save them."""

    winner: str | None
    contenders: list[str]  # the likeliest first; they cannot be told apart
    by_gold: bool
    chance_of_trailing: float | None  # that the merge is over a point of LAS behind the best


def verdict_of(model: Fitted, parsers: Sequence[ParserRating]) -> Verdict:
    """Name the best parser by the gold if there is one, and else only if it is likely to be."""
    trailing = model.outlook.chance_of_trailing if model.outlook else None
    ranked = sorted(parsers, key=lambda parser: (-parser.accuracy, model.names.index(parser.name)))
    if all(parser.las is not None for parser in parsers):
        best = max(parser.las or 0 for parser in parsers)
        tied = [parser for parser in ranked if parser.las == best]
        names = [x.name for x in tied if x.copy_of not in {other.name for other in tied}]
        return Verdict(None if names[1:] else names[0], names if names[1:] else [], True, trailing)
    if not model.outlook:
        return Verdict(None, [], False, None)
    ranked = [parser for parser in ranked if not parser.copy_of]
    likeliest = sorted(ranked, key=lambda parser: -(parser.chance_best or 0))
    chances = [parser.chance_best or 0 for parser in likeliest]
    if not ranked[1:] or (chances[0] >= _LIKELY and likeliest[0] is ranked[0]):
        return Verdict(ranked[0].name, [], False, trailing)
    size = max(2, 1 + sum(total < _CONTENDERS_HOLD for total in accumulate(chances)))
    names = [x.name for at, x in enumerate(likeliest) if at < size or x is ranked[0]]
    return Verdict(None, names, False, trailing)


def gamble_warnings(model: Fitted) -> list[str]:
    """Warn if merges like this one have often trailed their best parser by over a point."""
    if not model.outlook or model.roles.count(NATIVE) == 1:  # The others then defer to it.
        return []
    if (chance := model.outlook.chance_of_trailing or 0) < _GAMBLE:
        return []
    return [
        f"this merge is a gamble: {_kinship(model)}about {round(20 * chance) * 5}% of merges like "
        f"it trail their best parser by over a point; {_SETTLING_WORDS} checked words (--html, "
        "then --corrections) usually settle it"
    ]


def _kinship(model: Fitted) -> str:
    """Name the largest family, if it holds most of the different parsers."""
    first = np.unique(model.agreement, axis=0, return_index=True)[1]
    family = model.families.family[first]
    kin = first[family == np.bincount(family.astype(np.int64)).argmax()]
    if len(kin) < 2 or 2 * len(kin) <= len(first):
        return ""
    names = [quote(name) for name in sorted(model.names[at] for at in kin)]
    listed = ", ".join(names[:_NAMES_SHOWN]) + ", ..." * (len(names) > _NAMES_SHOWN)
    return f"{listed} make the same mistakes, and "
