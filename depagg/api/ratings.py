"""What a model says of each parser, and which of them is best."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from depagg.arrays import Floats
from depagg.merging.model import Fitted
from depagg.votes.families import family_numbers

_WINNER_CHANCE = 0.8  # the chance of being best that makes a parser the winner
_CONTENDERS_CHANCE = 0.9  # contenders are named until their chances add up to this


@dataclass(frozen=True)
class ParserRating:
    """Accuracies and shares are in percent. The weights of a panel sum to 1."""

    name: str
    file: str
    accuracy: float  # estimated
    weight: float
    family: int  # from 1; parsers in one family make the same mistakes
    copy_of: str | None  # the name of an earlier input with the same arcs
    voted: float | None = None  # the share of the merged words; only from `merge`
    las: float | None = None  # only with gold
    by: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # only from `rank`
    chance_best: float | None = None  # from 0 to 1, that no other is better; only under `trained`

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class BuiltinRating:
    """The built-in parser, on the merge's own words. Accuracies are in percent."""

    name: str  # `builtin`, unless an input has that name
    accuracy: float  # estimated
    las: float | None = None  # only from `merge` with gold

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def rate_builtin(model: Fitted, las: float | None = None) -> BuiltinRating | None:
    """None if the model is without it."""
    if not model.builtin:
        return None
    return BuiltinRating(model.builtin_name, 100 * model.builtin.accuracy, las)


def rate_parsers(
    model: Fitted, order: Sequence[int], files: Sequence[str]
) -> tuple[ParserRating, ...]:
    """A rating for each input, in the order of `files`.

    `order` has the place in `files` of each of the model's parsers.
    """
    families = family_numbers(model.families.family, model.accuracy)
    weights = _weights(model)
    in_model = [order.index(place) for place in range(len(files))]
    ratings = []
    for place, parser in enumerate(in_model):
        equals = [other for other in in_model[:place] if model.agreement[parser, other] == 1]
        rating = ParserRating(
            name=model.names[parser],
            file=files[place],
            accuracy=100 * float(model.accuracy[parser]),
            weight=float(weights[parser]),
            family=int(families[parser]),
            copy_of=model.names[equals[0]] if equals else None,
            chance_best=float(model.outlook.chance_best[parser]) if model.outlook else None,
        )
        ratings.append(rating)
    return tuple(ratings)


def _weights(model: Fitted) -> Floats:
    """(K,) each parser's share. The paper's models have none, so -log(error rate) stands in."""
    weight: Floats = model.families.weight.mean(axis=1)
    if model.paper_model:
        accuracy = np.clip(model.accuracy, 1e-3, 1 - 1e-3)
        weight = np.ones(len(weight)) if model.method == "vote" else -np.log1p(-accuracy)
    return weight / float(weight.sum())


@dataclass(frozen=True)
class Verdict:
    """Either a winner or some contenders; neither if there is no gold and the model cannot tell.

    Only a model of the method `trained` can, and none that was saved before 0.3.0. It is
    about the inputs, and leaves out the built-in parser.
    """

    winner: str | None
    contenders: list[str]  # the likeliest first; they cannot be told apart
    by_gold: bool
    chance_of_trailing: float | None  # that the merge is over a point of LAS behind the best


def verdict_of(model: Fitted, parsers: Sequence[ParserRating]) -> Verdict:
    """Name the best parser by the gold if there is one, and else only if it is likely to be."""
    ranked = sorted(parsers, key=lambda parser: (-parser.accuracy, model.names.index(parser.name)))
    by_gold = bool(parsers) and all(parser.las is not None for parser in parsers)
    best: list[str] = []
    if by_gold:
        best = _best_by_gold(ranked)
    elif model.outlook:
        best = _likely_best(ranked)
    trailing = model.outlook.chance_of_trailing if model.outlook else None
    if len(best) == 1:
        return Verdict(best[0], [], by_gold, trailing)
    return Verdict(None, best, by_gold, trailing)


def _best_by_gold(ranked: Sequence[ParserRating]) -> list[str]:
    """The names of those with the highest LAS, without their copies."""
    highest = max(parser.las or 0 for parser in ranked)
    tied = {parser.name: parser for parser in ranked if parser.las == highest}
    return [name for name, parser in tied.items() if parser.copy_of not in tied]


def _likely_best(ranked: Sequence[ParserRating]) -> list[str]:
    """The first's name if it is likely to be best; else the contenders', among them the first."""
    originals = [parser for parser in ranked if not parser.copy_of]
    first = originals[0]
    likeliest = sorted(originals, key=lambda parser: -(parser.chance_best or 0))
    if likeliest[0] is first and (first.chance_best or 0) >= _WINNER_CHANCE:
        return [first.name]
    names: list[str] = []
    chance_so_far = 0.0
    for parser in likeliest:
        if len(names) < 2 or chance_so_far < _CONTENDERS_CHANCE or parser is first:
            names.append(parser.name)
        chance_so_far += parser.chance_best or 0
    return names
