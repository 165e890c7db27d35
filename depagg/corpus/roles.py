"""Settle each input's role in the merge once, for all its blocks and shards."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from depagg.conll.facts import COUNTED_LABELS
from depagg.corpus.shards import Shard, shards_of
from depagg.corpus.sources import Source
from depagg.errors import quote
from depagg.ud.converters import converter_for
from depagg.ud.roles import FOREIGN, TO_CONVERT, LabelCounts, roles_under_ud


def opening_labels(shards: Sequence[Shard], voter: int) -> Counter[str]:
    """How often a parser uses each label, in as many of its shards as it takes to tell."""
    labels: Counter[str] = Counter()
    for shard in shards:
        labels.update(dict(shard.corpus.sources[voter].dialect().facts.labels))
        if labels.total() >= COUNTED_LABELS:
            break
    return labels


def give_role(sources: Iterable[Source], role: str) -> None:
    for source in sources:
        source.reading = replace(source.reading, role=role)


def convert_to_ud(sources: Sequence[Source]) -> list[str]:
    """Have those inputs that can be converted read as UD. Returns what to tell the user."""
    warnings = []
    for source in sources:
        labels = opening_labels(shards_of([source], 1), 0)
        [role] = roles_under_ud([labels], {})
        if role == TO_CONVERT:
            give_role([source], role)
            warnings.append(conversion_note(source))
        elif role == FOREIGN:
            warnings.append(f"{source.file}: its scheme ({commonest(labels)}) cannot be converted")
    return warnings


def conversion_note(source: Source) -> str:
    name, parser, *_ = converter_for(opening_labels(shards_of([source], 1), 0))
    return f"{source.file}: converted from {parser}'s {name} scheme to UD, heads and labels"


def commonest(labels: LabelCounts) -> str:
    return ", ".join(map(quote, sorted(labels, key=lambda label: (-labels[label], label))[:3]))
