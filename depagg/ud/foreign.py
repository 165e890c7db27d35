"""Spot parsers whose labels come from another scheme than the rest."""

from collections import Counter
from collections.abc import Sequence

from depagg.ud import labels as ud

_UNSHARED = 0.25


def foreign_labels(counts: Sequence[Counter[str]]) -> list[list[str]]:
    """Return, for each parser, its three commonest strange labels if it has another scheme."""
    used = [{ud.base_relation(label) for label in each} for each in counts]
    strange = [_outside(each, ud.RELATIONS, ud.FOREIGN_SHARE) for each in counts]
    if any(each and not labels for each, labels in zip(counts, strange, strict=True)):
        return strange
    users = Counter(label for labels in used for label in labels)
    others = sum(map(bool, used)) - 1
    # Half of the others must use a label, or two parsers of one strange scheme would pass.
    return [
        _outside(each, frozenset(x for x in labels if 2 * (users[x] - 1) >= others), _UNSHARED)
        for each, labels in zip(counts, used, strict=True)
    ]


def _outside(counts: Counter[str], known: frozenset[str], share: float) -> list[str]:
    strange = {label: n for label, n in counts.items() if ud.base_relation(label) not in known}
    if sum(strange.values()) <= share * counts.total():
        return []
    return sorted(strange, key=lambda label: (-strange[label], label))[:3]
