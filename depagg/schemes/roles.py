"""A merge has one scheme. Each file has it, is converted to it, or has no vote on arcs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from depagg.conll.parse import NO_HEAD, Parse
from depagg.schemes.clearnlp import clearnlp_to_ud
from depagg.schemes.identify import Scheme, are_alike, scheme_of
from depagg.schemes.rewrite import rewritten, with_arcs

# What `Source.role` and `Dialect.role` hold. A parse is never TO_CONVERT once it has been read.
NATIVE, TO_CONVERT, CONVERTED, FOREIGN = "native", "to convert", "converted", "foreign"

LabelCounts = Mapping[str, int]


def assign_roles(
    files: Sequence[LabelCounts], renames: Mapping[str, str], chosen: int | None = None
) -> list[str]:
    """Each file's role. The scheme is the `chosen` file's, else UD, else the commonest."""
    renamed = [_renamed(labels, renames) for labels in files]
    schemes = list(map(_scheme_after_renaming, files, renamed))

    def role(file: int, leader: int) -> str:
        pair = schemes[file], schemes[leader]
        if pair == (Scheme.CLEARNLP, Scheme.UD):
            return TO_CONVERT
        if pair == (Scheme.UD, Scheme.CLEARNLP):
            return FOREIGN
        if Scheme.OTHER not in pair or not (renamed[file] and renamed[leader]):
            return NATIVE
        closely = Scheme.UD in pair or Scheme.CLEARNLP in pair
        return NATIVE if are_alike(renamed[file], renamed[leader], closely) else FOREIGN

    def claim(leader: int) -> tuple[object, ...]:
        scheme, followers = schemes[leader], [role(file, leader) for file in range(len(files))]
        known = scheme != Scheme.UNKNOWN
        # The last two break a tie by what the files hold.
        rest = followers.count(NATIVE), scheme == Scheme.CLEARNLP, sorted(files[leader].items())
        return known and leader == chosen, scheme == Scheme.UD, known, *rest

    if set(schemes) <= {Scheme.UD, Scheme.UNKNOWN}:
        return [NATIVE] * len(files)
    leader = max(range(len(files)), key=claim)
    return [role(file, leader) for file in range(len(files))]


def _renamed(labels: LabelCounts, renames: Mapping[str, str]) -> LabelCounts:
    renamed: Counter[str] = Counter()
    for new, uses in zip(rename(list(labels), renames), labels.values(), strict=True):
        renamed[new] += uses
    return renamed


def rename(labels: Sequence[str], renames: Mapping[str, str]) -> list[str]:
    """Apply a label map. A label that it lacks is looked for again without regard to case."""
    folded = {old.lower(): new for old, new in renames.items()}
    return [renames.get(label) or folded.get(label.lower(), label) for label in labels]


def _scheme_after_renaming(labels: LabelCounts, renamed: LabelCounts) -> Scheme:
    """New names do not change the heads of a scheme that is known."""
    scheme = scheme_of(labels)
    return Scheme.UD if scheme == Scheme.OTHER and scheme_of(renamed) == Scheme.UD else scheme


def in_scheme(parse: Parse) -> Parse:
    """The parse as its role makes it vote."""
    if parse.dialect.role == TO_CONVERT:
        return converted(parse)
    if parse.dialect.role == FOREIGN:
        return rewritten(parse, head=np.full_like(parse.head, NO_HEAD))
    return parse


def converted(parse: Parse) -> Parse:
    """A parse in ClearNLP's scheme, as UD."""
    as_ud = with_arcs(parse, *clearnlp_to_ud(parse)) if parse.n_words else parse
    return replace(as_ud, dialect=replace(parse.dialect, role=CONVERTED))


def role_warnings(files: Sequence[str], roles: Sequence[str]) -> list[str]:
    said = {
        TO_CONVERT: "converted from ClearNLP's scheme to UD, heads and labels",
        FOREIGN: "is in another annotation scheme than the output, so its arcs are left out, and "
        "its words and tags count only where the other files have none; pass --scheme with this "
        "file to take its scheme, or --label-map if only the labels' names differ",
    }
    pairs = zip(files, roles, strict=True)
    return [f"{file}: {said[role]}" for file, role in pairs if role in said]
