"""What a model says of each parser."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from depagg.aggregators.families import family_numbers
from depagg.arrays import Floats
from depagg.errors import quote
from depagg.fitted.model import Fitted
from depagg.ud.foreign import foreign_labels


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
    chance_best: float | None = None  # from 0 to 1, that no other parser is better; without gold

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def rate_parsers(
    model: Fitted, order: Sequence[int], files: Sequence[str]
) -> tuple[ParserRating, ...]:
    """In the order of the inputs, which `order` lists in the model's."""
    own = np.argsort(order).tolist()
    family, weight = family_numbers(model.families.family, model.accuracy), _weights(model)
    return tuple(
        ParserRating(
            model.names[parser],
            file,
            100 * float(model.accuracy[parser]),
            float(weight[parser]),
            int(family[parser]),
            next(
                (model.names[other] for other in own[:at] if model.agreement[parser, other] == 1),
                None,
            ),
            chance_best=float(model.outlook.chance_best[parser]) if model.outlook else None,
        )
        for at, (parser, file) in enumerate(zip(own, files, strict=True))
    )


def _weights(model: Fitted) -> Floats:
    """The paper's models have no weights as such; the surprise of an error comes nearest."""
    weight: Floats = model.families.weight.mean(axis=1)
    if model.paper_model:
        accuracy = np.clip(model.accuracy, 1e-3, 1 - 1e-3)
        weight = np.ones(len(weight)) if model.method == "vote" else -np.log1p(-accuracy)
    return weight / float(weight.sum())


def scheme_warnings(files: Sequence[str], labels: Sequence[Counter[str]]) -> list[str]:
    return [
        f"{file}: seems to use another label scheme ({', '.join(map(quote, strange))}); "
        "--label-map FILE renames labels"
        for file, strange in zip(files, foreign_labels(labels), strict=True)
        if strange
    ]
