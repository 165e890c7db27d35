"""Read the options that are a dict or a file of two columns."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from depagg.conll.inputs import name_of
from depagg.conll.pairs import read_pairs
from depagg.conll.sources import Source, check_readable
from depagg.corpus.inputs import stem
from depagg.errors import DepaggError, quote
from depagg.options import Options, Readable


def with_maps_read(options: Options, parsers: Sequence[Source]) -> Options:
    """The options with `renames`, `label_types` and `accuracies` filled in."""
    encoding = options.encoding
    if options.type_map is not None:
        options = replace(options, label_types=_pairs(options.type_map, encoding))
    if options.label_map is not None:
        options = replace(options, renames=_label_pairs(options.label_map, encoding))
    if options.weights is not None:
        options = replace(options, accuracies=_accuracies(options.weights, parsers, encoding))
    return options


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
        is_one_word = label.split() == [label] and label.isprintable()
        if not is_one_word or label.strip("'\",;") != label:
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
    # An accuracy of 0 or 1 would have infinite log-odds.
    return {name: min(max(value / scale, 0.001), 0.999) for name, value in accuracies.items()}
