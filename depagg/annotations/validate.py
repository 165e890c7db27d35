"""Refuse annotated arcs that cannot be part of a tree."""

from collections.abc import Iterator, Sequence

from depagg.annotations.sentences import CheckedWord
from depagg.errors import quote


def cycles(words: Sequence[CheckedWord]) -> Iterator[list[int]]:
    """Yield the IDs on each cycle of a sentence's heads, in linear time."""
    walked_from = [0] * (len(words) + 1)
    for start in range(1, len(words) + 1):
        word, path = start, []
        while word and not walked_from[word]:
            walked_from[word] = start
            path.append(word)
            word = words[word - 1].head or 0
        if word and walked_from[word] == start:
            yield path[path.index(word) :]


def refuse_cycle(words: Sequence[CheckedWord]) -> None:
    """Raise an error if the heads that are given form a cycle."""
    if cycle := next(cycles(words), None):
        path = " → ".join(map(str, [*cycle[:10], cycle[0]]))
        cause = f"the checked heads form a cycle: {path}"
        raise words[cycle[0] - 1].error(cause, "Change one of them, or set it to _.")


def refuse_wrong_roots(
    words: Sequence[CheckedWord], one_root: bool, root_is_labelled: bool
) -> None:
    """Raise an error for a second root, or where only one of HEAD and DEPREL says root."""
    roots = [word for word in words if word.head == 0]
    if one_root and len(roots) > 1:
        cause = f"{quote(roots[1].form)} is a second root, after {quote(roots[0].form)}"
        hint = "Give one of them another head, split the sentence, or merge with --roots many."
        raise roots[1].error(cause, hint)
    for word in filter(_has_wrong_root_label, words):
        if word.head and (one_root or root_is_labelled):
            cause = f"{quote(word.form)} has the relation root, but its HEAD is {word.head}"
            raise word.error(cause, "Set HEAD to 0, or give another relation.")
        if root_is_labelled:
            cause = f"{quote(word.form)} has HEAD 0, but the relation {quote(word.deprel or '_')}"
            raise word.error(cause, "Write root as its relation, or give it another head.")


def _has_wrong_root_label(word: CheckedWord) -> bool:
    return None not in word.arc and word.says_root != (word.head == 0)


def refuse_broken_tree(
    before: Sequence[CheckedWord], after: Sequence[CheckedWord], root_is_labelled: bool
) -> None:
    """Raise an error if changes to a tree add a cycle, a root or a wrong root label.

    Faults that the tree already had are let through, so that it can be mended step by step.
    """
    cycle_of = {word: cycle for cycle in cycles(after) for word in cycle}
    if moved := [word for word in cycle_of if after[word - 1].head != before[word - 1].head]:
        cycle = cycle_of[min(moved)]
        at = cycle.index(min(moved))
        path = " → ".join(map(str, [*cycle[at:], *cycle[: at + 1]][:12]))
        cause = f"with the treebank's other arcs, this head makes a cycle: {path}"
        raise after[cycle[at] - 1].error(cause, "Give another word on the cycle a new head too.")
    if not root_is_labelled:
        return
    had_several = sum(word.head == 0 for word in before) > 1
    roots = [word for word in after if word.head == 0]
    for word in (new for old, new in zip(before, after, strict=True) if new.arc != old.arc):
        if word.head == 0 and len(roots) > 1 and not had_several:
            other = next(root for root in roots if root is not word)
            cause = f"{quote(word.form)} would be a second root, beside {quote(other.form)}"
            raise word.error(cause, "Give one of them another head.")
        if _has_wrong_root_label(word):
            cause = (
                f"{quote(word.form)} would have HEAD {word.head} "
                f"and the relation {quote(word.deprel or '_')}"
            )
            raise word.error(
                cause, "Give both HEAD and DEPREL; the relation root goes with HEAD 0."
            )
