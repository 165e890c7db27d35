"""A sentence of a corrections file, and what makes its checked arcs impossible."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from depagg.annotations.text import searched_form
from depagg.errors import DepaggError, quote
from depagg.ud.labels import base_relation


class CheckedWord(NamedTuple):
    form: str
    tags: tuple[str, ...]  # LEMMA, UPOS, XPOS and FEATS
    head: int | None  # as written, so 0 is the root; None if it is not checked
    deprel: str | None
    file: str
    line: int

    @property
    def is_checked(self) -> bool:
        return self.head is not None or self.deprel is not None


class Token(NamedTuple):
    form: str
    size: int  # in words


@dataclass(frozen=True)
class CheckedSentence:
    """`sent_id` and `number`, its place in the merged text, tell repeats of one text apart."""

    file: str
    line: int
    sent_id: str | None
    number: int | None
    tokens: tuple[Token, ...]
    words: tuple[CheckedWord, ...]

    @cached_property
    def chars(self) -> str:
        """The text that it is found by."""
        return "".join(searched_form(token.form) for token in self.tokens)

    @property
    def excerpt(self) -> str:
        return quote(" ".join(token.form for token in self.tokens[:12]))

    @property
    def shape(self) -> list[tuple[str, int]]:
        """Equal for two sentences that cut one text into the same tokens and words."""
        return [(searched_form(token.form), token.size) for token in self.tokens]


def refuse_cycle(words: Sequence[CheckedWord]) -> None:
    if cycle := _cycle(words):
        word = words[cycle[0] - 1]
        path = " → ".join(map(str, [*cycle[:10], cycle[0]]))
        cause = f"the checked heads form a cycle: {path}"
        raise DepaggError(cause, "Change one of them, or set it to _.", word.file, word.line)


def refuse_second_root(words: Sequence[CheckedWord]) -> None:
    roots = [word for word in words if word.head == 0]
    if len(roots) > 1:
        cause = f"{quote(roots[1].form)} is a second root, after {quote(roots[0].form)}"
        hint = "Give one of them another head, split the sentence, or merge with --roots many."
        raise DepaggError(cause, hint, roots[1].file, roots[1].line)
    for word in words:
        if word.head and base_relation(word.deprel or "_") == "root":
            cause = f"{quote(word.form)} has the relation root, but its HEAD is {word.head}"
            hint = "Set HEAD to 0, or give another relation."
            raise DepaggError(cause, hint, word.file, word.line)


def combined(
    earlier: CheckedSentence, later: CheckedSentence, one_root: bool
) -> tuple[CheckedSentence, list[CheckedWord]]:
    """Two versions of one sentence as one, and the earlier's words that the later overrules."""
    words, overruled, added = list(later.words), [], set()
    has_root = any(word.head == 0 for word in words)
    for at, (old, new) in enumerate(zip(earlier.words, later.words, strict=True)):
        if _contradicts(old, new) or (one_root and has_root and old.head == 0 and new.head != 0):
            overruled.append(old)
        elif old.is_checked:
            head = old.head if new.head is None else new.head
            kept = new if new.is_checked else old
            words[at] = kept._replace(head=head, deprel=new.deprel or old.deprel)
            if new.head is None:
                added.add(at)
    while cycle := _cycle(words):
        at = min(added.intersection(word - 1 for word in cycle))
        overruled.append(earlier.words[at])
        words[at] = later.words[at]
    return replace(later, words=tuple(words)), overruled


def _contradicts(old: CheckedWord, new: CheckedWord) -> bool:
    pairs = (old.head, new.head), (old.deprel, new.deprel)
    differs = any(a is not None and b is not None and a != b for a, b in pairs)
    # A relation given alone says that the word is not the root.
    return differs or any(
        a.head == 0 and b.head is None and b.deprel not in (None, a.deprel)
        for a, b in ((old, new), (new, old))
    )


def _cycle(words: Sequence[CheckedWord]) -> list[int]:
    """The IDs on some cycle, if there is one."""
    walked_from = [0] * (len(words) + 1)
    for start in range(1, len(words) + 1):
        word, path = start, []
        while word and not walked_from[word]:
            walked_from[word] = start
            path.append(word)
            word = words[word - 1].head or 0
        if word and walked_from[word] == start:
            return path[path.index(word) :]
    return []
