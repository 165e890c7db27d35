"""Tell a file's annotation scheme from how often it uses each label."""

from collections import Counter
from collections.abc import Collection, Mapping
from enum import Enum

from depagg.conll.facts import has_subtype
from depagg.ud import labels as ud
from depagg.ud.converters import Converter, converter_for

_UD = ud.RELATIONS | ud.VERSION_1_RELATIONS
# These are rare or absent in a scheme whose prepositions and copulas are heads.
_TYPICAL_OF_UD = ("case", "cop", "fixed", "flat", "nmod", "obj", "obl")
# These it never has at all. A file with some is UD under other names, and its heads must stay.
_ONLY_UD = ("fixed", "flat", "obj", "obl")
_STRAY_SHARE = 0.005
# Like subtypes, these show UD's first version, which spaCy's Chinese models follow.
_VERSION_1_SIGNS = ("cop", "discourse", "etc", "mwe", "name")
# A language model's answers may have many made-up labels. TIGER has 80% strange ones, SUD 50%.
_STRANGE_SHARE = 1 / 3


class Scheme(Enum):
    """The schemes that have no `Converter`."""

    UD = "UD"
    OTHER = "another scheme"
    UNKNOWN = "unknown"  # no labels, or only a few that several schemes have


def scheme_of(labels: Mapping[str, int]) -> Scheme | Converter:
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


def relation_counts(labels: Mapping[str, int]) -> Counter[str]:
    """Add up the counts of labels by relation, without subtype or case."""
    relations: Counter[str] = Counter()
    for label, uses in labels.items():
        relations[ud.base_relation(label)] += uses
    return relations


def are_alike(first: Mapping[str, int], second: Mapping[str, int], closely: bool) -> bool:
    """Return whether two files share enough relations to count as one scheme.

    `closely` asks that most of each file's be in the other; else a third of either's will do.
    """
    one, other = relation_counts(first), relation_counts(second)
    shares = _share(one, other), _share(other, one)
    return min(shares) >= 1 - _STRANGE_SHARE if closely else max(shares) >= _STRANGE_SHARE


def _share(relations: Counter[str], among: Collection[str]) -> float:
    return sum(relations[name] for name in among) / relations.total()
