"""Tell a file's annotation scheme by its labels, and give it a role in the merge.

A merge has one scheme. Each file has it, is converted to it, or has no vote on arcs.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Floats, positive_on_grid
from depagg.conll.column import DEPREL, DEPS, Column
from depagg.conll.facts import has_subtype
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.ud import clearnlp
from depagg.ud import labels as ud
from depagg.ud.tree import Tree

# What `Reading.role` and `Dialect.role` hold. A parse is never TO_CONVERT once it has been read.
NATIVE, TO_CONVERT, CONVERTED, FOREIGN = "native", "to convert", "converted", "foreign"
ONLY_WORDS = "words"  # where there is no parser: the only input, which has no arcs
ROLES = (NATIVE, TO_CONVERT, FOREIGN, ONLY_WORDS)

_UD = ud.RELATIONS | ud.VERSION_1_RELATIONS
# These are rare or absent in a scheme whose prepositions and copulas are heads.
_TYPICAL_OF_UD = ("case", "cop", "fixed", "flat", "nmod", "obj", "obl")
# Such a scheme never has these. A file with some is UD under other names, and its heads must stay.
_ONLY_UD = ("fixed", "flat", "obj", "obl")
_STRAY_SHARE = 0.005  # of those, which a file may have by mistake
# Like subtypes, these show UD's first version, which spaCy's Chinese models follow.
_VERSION_1_SIGNS = ("cop", "discourse", "etc", "mwe", "name")
# A language model's answers may have many made-up labels. TIGER has 80% strange ones, SUD 50%.
_STRANGE_SHARE = 1 / 3
# Where no file is UD, the share of a file's labels that the others may lack.
_UNSHARED = 0.25

LabelCounts = Mapping[str, int]


class Scheme(Enum):
    """The schemes that have no `Converter`."""

    UD = "UD"
    OTHER = "another scheme"
    UNKNOWN = "unknown"  # no labels, or only a few that several schemes have


class Converter(NamedTuple):
    """A scheme, the parser and language that it is known from, and its conversion."""

    name: str
    parser: str
    language: str
    labels: frozenset[str]  # those that UD lacks, in lower case; a file is recognised by them
    to_ud: Callable[[Table], Tree]


# A new scheme is a file like `clearnlp`, and a line here.
CONVERTERS = [
    Converter("ClearNLP", "spaCy", "English", clearnlp.LABELS, clearnlp.to_ud),
]


def converter_for(labels: LabelCounts) -> Converter:
    """Return the converter that knows most of these uses of labels; the first on a tie."""

    def known(converter: Converter) -> int:
        return sum(n for label, n in labels.items() if ud.base_relation(label) in converter.labels)

    return max(CONVERTERS, key=known)


def scheme_of(labels: LabelCounts) -> Scheme | Converter:
    """Return the scheme of a file with these counts of labels, or its converter if it has one."""
    relations = relation_counts(labels)
    if not relations:
        return Scheme.UNKNOWN
    typical_of_ud = _share(relations, _TYPICAL_OF_UD)
    converter = converter_for(labels)
    is_version_1 = any(has_subtype(label) or label in _VERSION_1_SIGNS for label in labels)
    # The first version of UD has `dobj` too, so that tells only beside spaCy's `ROOT`.
    telling = converter.labels - (set() if "ROOT" in labels and not is_version_1 else _UD)
    if (
        _share(relations, telling) > typical_of_ud
        and _share(relations, _ONLY_UD) <= _STRAY_SHARE
        and _share(relations, _UD | converter.labels) >= 1 - ud.FOREIGN_SHARE
    ):
        return converter
    if len(relations.keys() - _UD) > 1 and _share(relations, _UD) < 1 - _STRANGE_SHARE:
        return Scheme.OTHER
    return Scheme.UD if typical_of_ud or "root" in labels else Scheme.UNKNOWN


def lacks_version_2(labels: LabelCounts) -> bool:
    """Whether a file keeps to UD's first version. A language model often mixes the two."""
    relations = relation_counts(labels)
    return ud.is_version_1(relations) and _share(relations, _ONLY_UD) <= _STRAY_SHARE


def convertible_scheme(files: Sequence[LabelCounts]) -> str | None:
    """Return the name of these files' common scheme, if it can be converted to UD."""
    scheme = scheme_of(sum(map(Counter, files), Counter[str]()))
    return scheme.name if isinstance(scheme, Converter) else None


def relation_counts(labels: LabelCounts) -> Counter[str]:
    """Add up the counts of labels by relation, without subtype or case."""
    relations: Counter[str] = Counter()
    for label, uses in labels.items():
        relations[ud.base_relation(label)] += uses
    return relations


def _share(relations: Counter[str], among: Collection[str]) -> float:
    """Return the share of the words whose relation is one of these."""
    return sum(relations[name] for name in among) / relations.total()


def foreign_labels(files: Sequence[LabelCounts]) -> list[list[str]]:
    """Return each file's three commonest strange labels; none if it has the others' scheme."""
    outside_ud = [_strange_labels(labels, ud.RELATIONS, ud.FOREIGN_SHARE) for labels in files]
    if any(labels and not strange for labels, strange in zip(files, outside_ud, strict=True)):
        return outside_ud  # Some file is UD, so that is the scheme.
    users = Counter(relation for labels in files for relation in relation_counts(labels))
    n_others = sum(bool(labels) for labels in files) - 1
    # Half of the others must use a relation, or two parsers of one strange scheme would pass.
    shared = {relation for relation, n_users in users.items() if 2 * (n_users - 1) >= n_others}
    return [_strange_labels(labels, shared, _UNSHARED) for labels in files]


def _strange_labels(labels: LabelCounts, known: Collection[str], tolerated: float) -> list[str]:
    """Return the three commonest unknown labels, if such labels pass the `tolerated` share."""
    strange = {label: n for label, n in labels.items() if ud.base_relation(label) not in known}
    if sum(strange.values()) <= tolerated * sum(labels.values()):
        return []
    return sorted(strange, key=lambda label: (-strange[label], label))[:3]


def assign_roles(
    files: Sequence[LabelCounts], renames: Mapping[str, str], chosen: int | None = None
) -> list[str]:
    """Return each file's role. The scheme is the `chosen` file's, else UD, else the commonest."""
    schemes = [scheme_after_renaming(labels, renames) for labels in files]
    if set(schemes) <= {Scheme.UD, Scheme.UNKNOWN}:
        return [NATIVE] * len(files)
    relations = [relation_counts(renamed_counts(labels, renames)) for labels in files]

    def role(file: int, leader: int) -> str:
        """Return a file's role if the merge has the scheme of the file `leader`."""
        pair = schemes[file], schemes[leader]
        recognised = {scheme for scheme in pair if scheme not in (Scheme.OTHER, Scheme.UNKNOWN)}
        if len(recognised) == 2:  # two different ones, each UD or with a converter
            return TO_CONVERT if schemes[leader] == Scheme.UD else FOREIGN
        if Scheme.OTHER not in pair or not (relations[file] and relations[leader]):
            return NATIVE
        alike = _are_alike(relations[file], relations[leader], closely=bool(recognised))
        return NATIVE if alike else FOREIGN

    def claim_to_lead(leader: int) -> tuple[object, ...]:
        scheme = schemes[leader]
        is_known = scheme != Scheme.UNKNOWN
        return (
            is_known and leader == chosen,
            scheme == Scheme.UD,
            is_known,
            sum(role(file, leader) == NATIVE for file in range(len(files))),
            isinstance(scheme, Converter),
            sorted(files[leader].items()),  # so that the order of the files breaks no tie
        )

    leader = max(range(len(files)), key=claim_to_lead)
    return [role(file, leader) for file in range(len(files))]


def _are_alike(one: Counter[str], other: Counter[str], closely: bool) -> bool:
    """Return whether two files share enough relations to count as one scheme.

    `closely` asks that most of each file's be in the other; else a third of either's will do.
    """
    shares = _share(one, other), _share(other, one)
    return min(shares) >= 1 - _STRANGE_SHARE if closely else max(shares) >= _STRANGE_SHARE


def roles_under_ud(files: Sequence[LabelCounts], renames: Mapping[str, str]) -> list[str]:
    """Return each file's role if the scheme is UD, whether or not any file has it."""
    role = {Scheme.UD: NATIVE, Scheme.UNKNOWN: NATIVE, Scheme.OTHER: FOREIGN}
    schemes = (scheme_after_renaming(labels, renames) for labels in files)
    return [role[each] if isinstance(each, Scheme) else TO_CONVERT for each in schemes]


def output_is_ud(parses: Sequence[Table], renames: Mapping[str, str]) -> bool:
    """Return whether the merge of these voters has UD's relations; the same in every block."""
    natives = (dict(parse.facts.labels) for parse in parses if parse.dialect.role == NATIVE)
    schemes = (scheme_after_renaming(labels, renames) for labels in natives)
    return bool(having_role(parses, CONVERTED).any()) or Scheme.UD in schemes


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


def scheme_after_renaming(labels: LabelCounts, renames: Mapping[str, str]) -> Scheme | Converter:
    """Return a file's scheme. A label map can make an unknown scheme UD, but moves no heads."""
    scheme = scheme_of(labels)
    if scheme == Scheme.OTHER and scheme_of(renamed_counts(labels, renames)) == Scheme.UD:
        return Scheme.UD
    return scheme


def in_scheme(parse: Table) -> Table:
    """Return the parse, converted to UD if that is its role."""
    return converted(parse) if parse.dialect.role == TO_CONVERT else parse


def converted(parse: Table) -> Table:
    """Return the parse in UD, by the converter that its file's labels point to."""
    dialect = replace(parse.dialect, role=CONVERTED)
    if not parse.n_words:
        return replace(parse, dialect=dialect)
    head, deprel = converter_for(dict(parse.facts.labels)).to_ud(parse).ud_arcs()
    as_ud = replace(parse, head=head, dialect=dialect, unconverted=parse.as_written)
    return as_ud.with_columns({DEPREL: deprel, DEPS: Column.repeated("", parse.n_words)})


def as_voter(parse: Table) -> Table:
    """Return the parse, without its arcs if they are in another scheme."""
    if parse.dialect.role != FOREIGN:
        return parse
    return replace(parse, head=np.full_like(parse.head, NO_HEAD), unconverted=parse.as_written)


def roles_to_save(parses: Sequence[Table]) -> tuple[str, ...]:
    """Return the voters' roles as a model stores them; none if all are native."""
    roles = [parse.dialect.role for parse in parses]
    saved = tuple(TO_CONVERT if role == CONVERTED else role for role in roles)
    return () if set(saved) == {NATIVE} else saved


def having_role(parses: Sequence[Table], role: str) -> Bools:
    """(K,) mark the parses that have this role."""
    return np.array([parse.dialect.role == role for parse in parses], dtype=bool)


def deferring(parses: Sequence[Table], weights: Floats) -> Floats:
    """Return the (K,) weights, with next to none for the files in a foreign scheme.

    Such files' tokens, tags and features follow other guidelines too, so they only break ties.
    """
    # The file of --segmentation comes last, and has no weight.
    is_foreign = having_role(parses[: len(weights)], FOREIGN)
    return positive_on_grid(np.where(is_foreign, 0, weights)) if is_foreign.any() else weights
