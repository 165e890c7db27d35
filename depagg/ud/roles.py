"""A merge has one scheme. Each file has it, is converted to it, or has no vote on arcs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from depagg.arrays import Bools, Floats, positive_on_grid
from depagg.conll.parse import NO_HEAD, Parse
from depagg.ud.converters import Converter, converter_for
from depagg.ud.identify import Scheme, are_alike, scheme_of
from depagg.ud.rewrite import rewritten, with_arcs

# What `Reading.role` and `Dialect.role` hold. A parse is never TO_CONVERT once it has been read.
NATIVE, TO_CONVERT, CONVERTED, FOREIGN = "native", "to convert", "converted", "foreign"
ROLES = (NATIVE, TO_CONVERT, FOREIGN)

# The most weight that all the converted files have together, as a share of the heaviest native's.
_CONVERTED_SHARE = 0.5

LabelCounts = Mapping[str, int]


def assign_roles(
    files: Sequence[LabelCounts], renames: Mapping[str, str], chosen: int | None = None
) -> list[str]:
    """Return each file's role. The scheme is the `chosen` file's, else UD, else the commonest."""
    renamed = [renamed_counts(labels, renames) for labels in files]
    schemes = list(map(_scheme_after_renaming, files, renamed))
    if set(schemes) <= {Scheme.UD, Scheme.UNKNOWN}:
        return [NATIVE] * len(files)

    def role(file: int, leader: int) -> str:
        pair = schemes[file], schemes[leader]
        named = {each for each in pair if each not in (Scheme.OTHER, Scheme.UNKNOWN)}
        if len(named) == 2:
            return TO_CONVERT if schemes[leader] == Scheme.UD else FOREIGN
        if Scheme.OTHER not in pair or not (renamed[file] and renamed[leader]):
            return NATIVE
        return NATIVE if are_alike(renamed[file], renamed[leader], bool(named)) else FOREIGN

    def priority(leader: int) -> tuple[object, ...]:
        scheme, known = schemes[leader], schemes[leader] != Scheme.UNKNOWN
        natives = sum(role(file, leader) == NATIVE for file in range(len(files)))
        ties = isinstance(scheme, Converter), sorted(files[leader].items())
        return known and leader == chosen, scheme == Scheme.UD, known, natives, *ties

    leader = max(range(len(files)), key=priority)
    return [role(file, leader) for file in range(len(files))]


def roles_under_ud(files: Sequence[LabelCounts], renames: Mapping[str, str]) -> list[str]:
    """Return each file's role if the scheme is UD, whether or not any file has it."""
    role = {Scheme.UD: NATIVE, Scheme.UNKNOWN: NATIVE, Scheme.OTHER: FOREIGN}
    schemes = (_scheme_after_renaming(each, renamed_counts(each, renames)) for each in files)
    return [role[each] if isinstance(each, Scheme) else TO_CONVERT for each in schemes]


def output_is_ud(parses: Sequence[Parse], renames: Mapping[str, str]) -> bool:
    """Return whether the merge of these voters has UD's relations; the same in every block."""
    pairs = tuple(renames.items())
    return any(
        parse.dialect.role == CONVERTED
        or (parse.dialect.role == NATIVE and _is_ud(parse.facts.labels, pairs))
        for parse in parses
    )


@lru_cache(maxsize=256)
def _is_ud(labels: tuple[tuple[str, int], ...], renames: tuple[tuple[str, str], ...]) -> bool:
    counts = dict(labels)
    return _scheme_after_renaming(counts, renamed_counts(counts, dict(renames))) == Scheme.UD


def renamed_counts(labels: LabelCounts, renames: Mapping[str, str]) -> Counter[str]:
    """Return the counts of labels after a label map."""
    renamed: Counter[str] = Counter()
    for new, uses in zip(rename(list(labels), renames), labels.values(), strict=True):
        renamed[new] += uses
    return renamed


def rename(labels: Sequence[str], renames: Mapping[str, str]) -> list[str]:
    """Apply a label map. A label that it lacks is looked for again without regard to case."""
    folded = {old.lower(): new for old, new in renames.items()}
    return [renames.get(label) or folded.get(label.lower(), label) for label in labels]


def _scheme_after_renaming(labels: LabelCounts, renamed: LabelCounts) -> Scheme | Converter:
    """Return a file's scheme. A label map can make an unknown scheme UD, but moves no heads."""
    scheme = scheme_of(labels)
    return Scheme.UD if scheme == Scheme.OTHER and scheme_of(renamed) == Scheme.UD else scheme


def in_scheme(parse: Parse) -> Parse:
    """Return the parse, converted to UD if that is its role."""
    return converted(parse) if parse.dialect.role == TO_CONVERT else parse


def converted(parse: Parse) -> Parse:
    """Return the parse in UD, by the converter that its file's labels point to."""
    converter = converter_for(dict(parse.facts.labels))
    as_ud = with_arcs(parse, *converter.to_ud(parse).ud_arcs()) if parse.n_words else parse
    return replace(as_ud, dialect=replace(parse.dialect, role=CONVERTED))


def as_voter(parse: Parse) -> Parse:
    """Return the parse, without its arcs if they are in another scheme."""
    if parse.dialect.role != FOREIGN:
        return parse
    return rewritten(parse, head=np.full_like(parse.head, NO_HEAD))


def roles_to_save(parses: Sequence[Parse]) -> tuple[str, ...]:
    """Return the voters' roles as a model stores them; none if all are native."""
    roles = [parse.dialect.role for parse in parses]
    given = tuple(TO_CONVERT if role == CONVERTED else role for role in roles)
    return () if set(given) == {NATIVE} else given


def having_role(parses: Sequence[Parse], role: str) -> Bools:
    """(K,) mark the parses that have this role."""
    return np.array([parse.dialect.role == role for parse in parses], dtype=bool)


def deferring(parses: Sequence[Parse], weights: Floats) -> Floats:
    """Return the (K,) weights, lowered so that other schemes cannot outvote the best native file.

    Such files' tokens, tags and features follow other guidelines too, and all in the same way.
    """
    parses = parses[: len(weights)]
    is_converted, is_foreign = having_role(parses, CONVERTED), having_role(parses, FOREIGN)
    if not (is_converted | is_foreign).any():
        return weights
    weights = weights.copy()
    if (native := weights[~(is_converted | is_foreign)]).size and is_converted.any():
        excess = weights[is_converted].sum() / max(_CONVERTED_SHARE * native.max(), 1e-9)
        weights[is_converted] /= max(excess, 1)
    weights[is_foreign] = 0
    return positive_on_grid(weights)
