"""Write cells as CoNLL-U wants them, without changing what they say."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from depagg.conll.spans import Spans

# What version 1 of UD called otherwise.
_RENAMED = {
    "auxpass": "aux:pass",
    "csubjpass": "csubj:pass",
    "dobj": "obj",
    "foreign": "flat:foreign",
    "mwe": "fixed",
    "name": "flat",
    "neg": "advmod",
    "nsubjpass": "nsubj:pass",
}
_SUBTYPE = re.compile("[a-z]+")
_FEATURE = re.compile(r"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?")
_VALUE = re.compile("[A-Z0-9][A-Za-z0-9]*")
_SINGLE_KEYS = ("SpaceAfter", "Lang", "Translit", "LTranslit", "Gloss", "LId", "LDeriv", "Ref")
# Apart, since a pattern that starts with plain text is found many times faster.
_ODD_MISC = [
    re.compile(pattern)
    for pattern in (
        r"SpaceAfter=(?!No[|\n])",
        *(rf"{key}=.*\|{key}=" for key in _SINGLE_KEYS),
    )
]


def respelt(strings: Spans, respell: Callable[[str], str]) -> Spans:
    """Apply a function to each different string."""
    old, which = strings.distinct()
    new = list(map(respell, old))
    return strings if new == old else Spans.of(string.encode() for string in new)[which]


def modern_label(label: str) -> str:
    """In lower case, by its name in version 2, and with at most one subtype, of letters."""
    relation, *subtypes = label.lower().split(":")
    relation, *subtypes = *_RENAMED.get(relation, relation).split(":"), *subtypes
    return ":".join([relation, *filter(_SUBTYPE.fullmatch, subtypes[:1])])


def modern_tag(tag: str) -> str:
    return "CCONJ" if tag.upper() == "CONJ" else tag.upper()


def sorted_features(field: str) -> str:
    return "|".join(sorted(field.split("|"), key=str.lower))


@lru_cache(maxsize=1 << 13)
def valid_features(field: str) -> str:
    """Sorted, capitalised, each once, and without those that UD cannot write."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    for name, value in _pairs(field):
        if _FEATURE.fullmatch(name) and _VALUE.fullmatch(value):
            values[name].add(value)
    listed = {name: sorted(sorted(values[name]), key=str.lower) for name in values}
    return sorted_features("|".join(f"{name}={','.join(listed[name])}" for name in listed)) or "_"


@lru_cache(maxsize=1 << 13)
def loses_features(field: str) -> bool:
    """Whether `valid_features` leaves anything out."""
    return not set(_pairs(field)) <= set(_pairs(valid_features(field)))


def _pairs(field: str) -> list[tuple[str, str]]:
    features = [each.partition("=") for each in field.split("|") if each.strip(" _")]
    return [
        (_capitalised(name), _capitalised(value))
        for name, _, values in features
        for value in values.split(",")
    ]


def _capitalised(text: str) -> str:
    return text.strip()[:1].upper() + text.strip()[1:]


def with_feature(field: str, name: str, value: str | None) -> str:
    """The features with this value for one of them, or without that one."""
    features = [each for each in field.split("|") if each.partition("=")[0] not in (name, "_", "")]
    return sorted_features("|".join([*features, f"{name}={value}"] if value else features)) or "_"


def plain_text(text: str) -> str:
    """In Unicode's composed form, with single spaces, and none at either end."""
    return re.sub(r"\s{2,}", " ", unicodedata.normalize("NFC", text).strip())


def plain_cells(cells: Spans, space: str | None = None) -> Spans:
    """`plain_text` of each. If the cells may hold no whitespace, `space` takes its place."""
    text = cells.joined().decode()
    is_composed = unicodedata.is_normalized("NFC", text)
    if is_composed and text.split(maxsplit=1) in ([], [text]):
        return cells
    odd = np.flatnonzero([not is_composed or [x] != x.split() for x in cells.strings()])
    plain = respelt(cells[odd], lambda x: plain_text(x if space is None else space.join(x.split())))
    return cells.replaced(odd, plain)


def valid_misc(fields: Spans) -> Spans:
    """Without a SpaceAfter other than No, or a second value for a key that takes one."""
    filled = np.flatnonzero(~fields.blank & ~fields.equal(b"SpaceAfter=No"))
    some = plain_cells(fields[filled])
    text = some.separated(b"\n").decode()
    if any(pattern.search(text) for pattern in _ODD_MISC):
        some = respelt(some, _valid_entries)
    return fields.replaced(filled, some)


def _valid_entries(field: str) -> str:
    entries: dict[object, str] = {}
    for at, entry in enumerate(field.replace("NoSpaceAfter=Yes", "SpaceAfter=No").split("|")):
        key, _, value = entry.partition("=")
        if key != "SpaceAfter" or value == "No":
            entries.setdefault(key if key in _SINGLE_KEYS else at, entry)
    return "|".join(entries.values()) or "_"
