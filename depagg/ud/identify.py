"""Tell a file's annotation scheme from how often it uses each label."""

from collections import Counter
from collections.abc import Collection, Mapping
from enum import Enum

from depagg.ud import labels as ud
from depagg.ud.clearnlp import OLDER_NAMES, RENAMED

_UD = ud.RELATIONS | ud.VERSION_1_RELATIONS
_CLEARNLP = {*RENAMED, *OLDER_NAMES}
_ONLY_CLEARNLP = _CLEARNLP - _UD
# Where ClearNLP has `prep` and `pobj`, UD has these; in ClearNLP they are rare or absent.
_TYPICAL_OF_UD = ("case", "cop", "fixed", "flat", "nmod", "obj", "obl")
# These it never has. A file with some is UD under other names, and its heads must stay.
_ONLY_UD = ("fixed", "flat", "obj", "obl")
_STRAY_SHARE = 0.005
# A language model's answers may have many made-up labels. TIGER has 80% strange ones, SUD 50%.
_STRANGE_SHARE = 1 / 3


class Scheme(Enum):
    UD = "UD"
    CLEARNLP = "ClearNLP"
    OTHER = "another scheme"
    UNKNOWN = "unknown"  # no labels, or only a few that both UD and ClearNLP have


def scheme_of(labels: Mapping[str, int]) -> Scheme:
    relations = relation_counts(labels)
    if not relations:
        return Scheme.UNKNOWN
    typical_of_ud = _share(relations, _TYPICAL_OF_UD)
    # The first version of UD has `dobj` too, but not spaCy's `ROOT`.
    telling = _CLEARNLP if "ROOT" in labels else _ONLY_CLEARNLP
    if (
        _share(relations, telling) > typical_of_ud
        and _share(relations, _ONLY_UD) <= _STRAY_SHARE
        and _share(relations, _UD | _CLEARNLP) >= 1 - ud.FOREIGN_SHARE
    ):
        return Scheme.CLEARNLP
    if len(relations.keys() - _UD) > 1 and _share(relations, _UD) < 1 - _STRANGE_SHARE:
        return Scheme.OTHER
    return Scheme.UD if typical_of_ud or "root" in labels else Scheme.UNKNOWN


def relation_counts(labels: Mapping[str, int]) -> Counter[str]:
    relations: Counter[str] = Counter()
    for label, uses in labels.items():
        relations[ud.base_relation(label)] += uses
    return relations


def are_alike(first: Mapping[str, int], second: Mapping[str, int], closely: bool) -> bool:
    """Whether two files mostly use each other's labels; or, if not `closely`, often enough."""
    one, other = relation_counts(first), relation_counts(second)
    shares = _share(one, other), _share(other, one)
    return min(shares) >= 1 - _STRANGE_SHARE if closely else max(shares) >= _STRANGE_SHARE


def _share(relations: Counter[str], among: Collection[str]) -> float:
    return sum(relations[name] for name in among) / relations.total()
