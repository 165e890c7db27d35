"""The rule for clashes: join two versions of a sentence, losing no answer that can stand."""

from collections.abc import Sequence
from typing import NamedTuple

from depagg.annotation.answers import Answer, cycles
from depagg.conll.column import TAG_COLUMNS


class Overruled(NamedTuple):
    word: Answer
    winner: str  # the file
    by_later: bool = True  # otherwise by an earlier cell that is marked as edited


def combined(
    earlier: Sequence[Answer], later: Sequence[Answer], one_root: bool, keep_halves: bool = False
) -> tuple[list[Answer], list[Overruled]]:
    """Return both versions as one, and the answers that had to give way.

    The later answer wins, but any answer beats a moved arc, and a tag that is marked as edited
    beats one that is not. With `keep_halves`, a new relation alone leaves the earlier head, and
    a new head alone the earlier relation.
    """
    words = without_moved(later)
    lost = _fill(words, without_moved(earlier), one_root, keep_halves)
    for version in later, earlier:
        moved = [
            own if own.is_moved and word.arc == (None, None) else _opened(own)
            for word, own in zip(words, version, strict=True)
        ]
        _fill(words, moved, one_root, keep_halves)
    overruled = {at: Overruled(earlier[at], later[at].file) for at in lost}
    for at, (old, new) in enumerate(zip(earlier, later, strict=True)):
        words[at], loser = _with_tags(words[at], old, new)
        if loser:
            overruled.setdefault(at, loser)
    return words, [overruled[at] for at in sorted(overruled)]


def without_moved(words: Sequence[Answer]) -> list[Answer]:
    """Return the words with the arcs that nobody checked left open."""
    return [_opened(word) if word.is_moved else word for word in words]


def _opened(word: Answer) -> Answer:
    return word._replace(head=None, deprel=None)


def _fill(
    words: list[Answer], weaker: Sequence[Answer], one_root: bool, keep_halves: bool
) -> set[int]:
    """Complete `words` from the weaker arcs where a tree stays possible; return those that lose."""
    before, lost = list(words), set()
    has_root = one_root and any(word.head == 0 for word in words)
    for at, (old, new) in enumerate(zip(weaker, before, strict=True)):
        if old.arc == (None, None):
            continue
        differs = any(
            None not in pair and pair[0] != pair[1] for pair in zip(old.arc, new.arc, strict=True)
        )
        on_root = _disagree_on_root(old, new) or (has_root and old.head == 0 and new.head != 0)
        if differs or on_root:
            lost.add(at)
        if not on_root and (keep_halves or not differs):
            head = old.head if new.head is None else new.head
            kept = new if new.is_checked else old
            words[at] = kept._replace(head=head, deprel=new.deprel or old.deprel)
    for cycle in list(cycles(words)):
        # Where the page has moved a word, it has already chosen which arc gives way.
        added = [word - 1 for word in cycle if before[word - 1].head is None]
        at = min(added, key=lambda at: (not before[at].is_moved, at))
        words[at] = before[at]
        lost.add(at)
    return lost


def _disagree_on_root(old: Answer, new: Answer) -> bool:
    """Whether one word is the root and the other has a head, or just another relation."""
    return any(
        a.head == 0 and (bool(b.head) or (b.head is None and b.deprel not in (None, a.deprel)))
        for a, b in ((old, new), (new, old))
    )


def _with_tags(word: Answer, old: Answer, new: Answer) -> tuple[Answer, Overruled | None]:
    """Return `word` with the tags of both versions, and the version that loses one, if any."""
    tags, loser = list(new.tags), None
    for at, column in enumerate(TAG_COLUMNS):
        if tags[at] == old.tags[at]:
            continue
        was_edited, is_edited = column in old.edited, column in new.edited
        if not is_edited and (was_edited or tags[at] == "_"):
            if tags[at] != "_" and new.is_checked:
                loser = Overruled(new, old.file, by_later=False)
            tags[at] = old.tags[at]
        elif was_edited or (old.is_checked and old.tags[at] != "_"):
            loser = Overruled(old, new.file)
    return word._replace(tags=tuple(tags), edited=old.edited | new.edited), loser
