"""Check the fitting arguments, and read the files that they name."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from depagg.aggregators.methods import DEFAULT_METHOD, METHODS, TRAINED, TYPED_METHODS
from depagg.corpus.names import stem
from depagg.corpus.sources import Input, Source, check_readable
from depagg.errors import DepaggError, quote
from depagg.fitting.recipe import Recipe
from depagg.io.inputs import Readable, name_of
from depagg.io.pairs import read_pairs
from depagg.options import (
    LENGTH_THRESHOLD,
    TYPINGS,
    check_choice,
    check_range,
)


@dataclass(frozen=True)
class FitChoices:
    """The fitting arguments of `fit`, `merge` and `rank`, as they were given."""

    method: str | None = None
    types: str | None = None
    length_threshold: int | None = None
    type_map: Readable | Mapping[str, str] | None = None
    label_map: Readable | Mapping[str, str] | None = None
    labelled: Input | None = None
    weights: Readable | Mapping[str, float] | None = None
    scheme: Input | None = None
    corrections: Sequence[Input] = field(default=(), kw_only=True)
    treebanks: Sequence[Input] = field(default=(), kw_only=True)
    encoder: "str | os.PathLike[str] | None" = field(default=None, kw_only=True)

    @property
    def files(self) -> list[object]:
        tables = self.type_map, self.label_map, self.weights
        return [*tables, self.labelled, *self.corrections, *self.treebanks]

    @property
    def rereads(self) -> bool:
        """Whether the fit goes through the inputs more than once."""
        return self.labelled is not None or bool(self.corrections)

    def refuse_beside(self, model: object) -> None:
        fitting = (choice for name, choice in vars(self).items() if name != "corrections")
        if model is not None and any(choice is not None and choice != () for choice in fitting):
            hint = "Give --method, --labelled and other fitting options to `depagg fit` instead."
            raise DepaggError("--model is already fitted", hint)

    def recipe(self, sources: Sequence[Source], encoding: str | None) -> Recipe:
        method, types = self.method or DEFAULT_METHOD, self.types or TYPINGS[0]
        check_choice("method", method, METHODS)
        check_choice("typing", types, TYPINGS)
        check_count("--length-threshold", self.length_threshold, 1, 100_000)
        if self.length_threshold is not None and "length" not in types:
            hint = "Add it, or leave out --length-threshold."
            raise DepaggError("--length-threshold needs --types length or root,length", hint)
        if self.type_map is not None and types not in ("none", "label"):
            raise DepaggError("--type-map and --types both set the types", "Give one of them.")
        if (types != "none" or self.type_map is not None) and method not in TYPED_METHODS:
            hint = f"Leave the types out, or use --method {' or '.join(TYPED_METHODS)}."
            raise DepaggError(f"the method {method} has no types", hint)
        if (self.labelled is not None or self.weights is not None) and METHODS[method].is_papers:
            hint = "Leave out --method, or use --method families."
            raise DepaggError(f"the method {method} takes neither --labelled nor --weights", hint)
        if (self.treebanks or self.encoder is not None) and method != TRAINED:
            cause = f"the method {method} takes neither --treebank nor --encoder"
            raise DepaggError(cause, "Leave out --method.")
        if self.encoder is not None and not (self.rereads or self.treebanks):
            hint = "Add --corrections, --labelled or --treebank."
            raise DepaggError("--encoder has nothing to learn from", hint)
        if self.labelled is not None and self.weights is not None:
            raise DepaggError("--labelled and --weights both set the weights", "Give one of them.")
        return Recipe(
            method,
            types,
            self.length_threshold or LENGTH_THRESHOLD,
            None if self.type_map is None else _pairs(self.type_map, encoding),
            {} if self.label_map is None else _label_pairs(self.label_map, encoding),
            None if self.weights is None else _accuracies(self.weights, sources, encoding),
        )


def check_count(option: str, value: int | None, low: int, high: int) -> None:
    check_range(option, value, low, high)
    if not isinstance(value, Integral | None):
        raise DepaggError(f"{option} is {value!r}", "Give a whole number.")


def check_needed(option: str, value: object, other: str, other_value: object) -> None:
    """Refuse an option that would do nothing without another."""
    if value is not None and other_value is None:
        raise DepaggError(f"{option} needs {other}", f"Add it, or leave out {option}.")


def _pairs(
    given: Readable | Mapping[str, Any], encoding: str | None, numbers: bool = False
) -> dict[str, str]:
    if isinstance(given, Mapping):
        return {str(key): str(value) for key, value in given.items()}
    check_readable(given, "a table of pairs", "a dict")
    return read_pairs(given, encoding, numbers)


def _label_pairs(given: Readable | Mapping[str, str], encoding: str | None) -> dict[str, str]:
    pairs = dict(sorted(_pairs(given, encoding).items()))
    for label in pairs.values():
        if label.split() != [label] or not label.isprintable() or label.strip("'\",;") != label:
            file = None if isinstance(given, Mapping) else name_of(given)
            raise DepaggError(
                f"{quote(label)} cannot be a label",
                "Give labels without spaces, quotes or commas.",
                file,
            )
    return pairs


def _accuracies(
    given: Readable | Mapping[str, float], sources: Sequence[Source], encoding: str | None
) -> dict[str, float]:
    """Each parser's accuracy from 0 to 1. It may be listed by name, by path or by file name."""
    file = None if isinstance(given, Mapping) else name_of(given)
    pairs = _pairs(given, encoding, numbers=True)
    by_stem = {stem(key): value for key, value in pairs.items()}
    hint = "List every parser with its LAS, such as `stanza 84.2`."
    accuracies = {}
    for source in sources:
        keys = source.name, source.file, os.path.basename(source.file)
        text = next((pairs[key] for key in keys if key in pairs), by_stem.get(source.name))
        if text is None:
            raise DepaggError(f"no accuracy is given for {quote(source.name)}", hint, file)
        try:
            accuracies[source.name] = float(text.rstrip("% ").replace(",", "."))
        except ValueError:
            accuracies[source.name] = math.nan
        if not 0 <= accuracies[source.name] <= 100:
            raise DepaggError(
                f"{quote(text)} is not an accuracy, for {quote(source.name)}", hint, file
            )
    low, high = min(accuracies.values()), max(accuracies.values())
    if 0 < low < 1 < high:
        raise DepaggError(
            "some accuracies look like fractions and some like percentages", hint, file
        )
    scale = 100 if high > 1 else 1
    return {name: min(max(value / scale, 0.001), 0.999) for name, value in accuracies.items()}
