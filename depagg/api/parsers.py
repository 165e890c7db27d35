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
from depagg.ud.roles import FOREIGN, NATIVE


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


def gamble_warnings(model: Fitted) -> list[str]:
    """Say so if agreement cannot tell skill from kinship on this panel."""
    if model.roles.count(NATIVE) == 1:
        return []  # The others defer to it.
    names, families = np.array(model.names), model.families.family
    voting = [at for at in range(len(names)) if not model.roles or model.roles[at] != FOREIGN]
    n_different = len({model.agreement[at].tobytes() for at in voting})
    groups = sorted((names[voting][families[voting] == x] for x in set(families[voting])), key=len)
    remedy = "checked words (--html, then --corrections), --labelled or --weights"
    if len(voting) == 2 or n_different == 2:
        cause = "with two parsers, agreement alone cannot tell which is better"
    elif not model.trained or n_different < 2 or len(groups) > 2:
        return []
    elif len(groups) == 1:
        cause = "these parsers are one family, and their agreement hides the mistakes they share"
    else:
        listed = [", ".join(map(quote, sorted(group.tolist())[:3])) for group in groups]
        listed = [x + ", ..." * (len(g) > 3) for x, g in zip(listed, groups, strict=True)]
        cause = f"{listed[1]} make the same mistakes, so outnumbering {listed[0]} proves nothing"
    return [f"this merge is a gamble: {cause}; an unrelated parser, {remedy} would settle it"]


def scheme_warnings(files: Sequence[str], labels: Sequence[Counter[str]]) -> list[str]:
    return [
        f"{file}: seems to use another label scheme ({', '.join(map(quote, strange))}); "
        "--label-map FILE renames labels"
        for file, strange in zip(files, foreign_labels(labels), strict=True)
        if strange
    ]
