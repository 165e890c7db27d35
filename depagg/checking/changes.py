"""Work out what checked sentences change in a treebank."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from depagg.annotations.read import checked_sentences, word_lines
from depagg.annotations.sentences import CheckedSentence, CheckedWord
from depagg.annotations.slips import Conventions, mend_sentences
from depagg.annotations.validate import cycles, refuse_broken_tree
from depagg.annotations.versions import combined, without_moved
from depagg.checking.originals import Original, Originals, blocks_as_written, first_few
from depagg.checking.verbatim import Edit
from depagg.conll.parse import TAG_COLUMNS
from depagg.corpus.sources import Source
from depagg.errors import DepaggError, count


@dataclass
class Changes:
    edits: dict[int, Edit] = field(default_factory=dict)  # by the treebank's line
    words: dict[int, CheckedWord] = field(default_factory=dict)  # as they are to be, likewise
    n_checked: int = 0
    n_moved: int = 0  # changed words for which there is no answer
    n_sentences: int = 0  # that change
    stale_deps: list[int] = field(default_factory=list)  # lines
    warnings: list[str] = field(default_factory=list)


def plan_changes(treebank: Source, corrections: Sequence[CheckedSentence]) -> Changes:
    """Return the edits that the corrections ask for. Where two differ, the later wins."""
    originals = Originals(treebank, corrections)
    meant = list(map(originals.the_one_meant, corrections))
    answers, warnings = mend_sentences(
        list(map(_without_unmarked, corrections)), originals.conventions
    )
    versions: defaultdict[Original, list[CheckedSentence]] = defaultdict(list)
    for original, sentence in zip(meant, answers, strict=True):
        versions[original].append(sentence)
    changes, overruled = Changes(warnings=warnings), []
    for original in sorted(versions, key=lambda original: original.number):
        both, *others = versions[original]
        one_root = sum(word.head == 0 for word in original.sentence.words) <= 1
        for later in others:
            both, lost = combined(both, later, one_root, keep_halves=True)
            overruled += [each.word for each in lost]
        _add(changes, original, both.words, originals.conventions)
    if overruled:
        changes.warnings.append(
            f"a later correction overrules {count(len(overruled), 'answer')}: {_places(overruled)}"
        )
    if retagged := [w for pair in zip(meant, corrections, strict=True) for w in _retagged(*pair)]:
        changes.warnings.append(
            "only HEAD, DEPREL and the cells that MISC marks, as in Edited=Lemma,Upos,Feats, are "
            "applied, not the other lemmas, tags or features of "
            f"{count(len(retagged), 'word')}: {_places(retagged)}"
        )
    if lines := changes.stale_deps:
        changes.warnings.append(
            f"{treebank.file}: DEPS was left as it was, and may be stale around "
            f"{count(len(lines), 'changed word')}, on line{'s' * (len(lines) > 1)} "
            f"{first_few(list(map(str, lines)))}"
        )
    return changes


def refuse_unless_made(changes: Changes, result: Source, treebank: str) -> None:
    """Read the edited file back, so that no odd layout can make an edit go astray unseen."""
    missing, lines = dict(changes.words), np.array([*changes.words])
    with suppress(DepaggError):
        for parse in blocks_as_written(result) if missing else ():
            edited = np.unique(parse.word_sentence[np.isin(word_lines(parse), lines)])
            for word in (w for each in checked_sentences(parse, edited) for w in each.words):
                if wanted := missing.get(word.line):
                    read = word._replace(edited=wanted.edited)
                    if (read.arc, read.edits) == (wanted.arc, wanted.edits):
                        del missing[word.line]
    if missing:
        cause = "this line cannot be changed in place, as the file is laid out or encoded"
        hint = "Save the treebank as CoNLL-U in UTF-8, and try again."
        raise DepaggError(cause, hint, treebank, min(missing))


def _without_unmarked(sentence: CheckedSentence) -> CheckedSentence:
    """Return the sentence with only those tags that are marked as edited."""
    words = (
        word._replace(tags=tuple(word.edits.get(column, "_") for column in TAG_COLUMNS))
        for word in sentence.words
    )
    return replace(sentence, words=tuple(words))


def _add(
    changes: Changes, original: Original, answers: Sequence[CheckedWord], conventions: Conventions
) -> None:
    """Add one sentence's edits to `changes`."""
    before = original.sentence.words
    root = next((word.deprel for word in before if word.head == 0 and word.says_root), None)
    root = root or (conventions.spelling["root"] if conventions.ud_relations else None)
    after, unmoved = (
        [_answered(old, answer, root) for old, answer in zip(before, own, strict=True)]
        for own in (answers, without_moved(answers))
    )
    # The answer that made the page move a word may have been overruled since.
    if after != unmoved and _is_tree(unmoved):
        after = unmoved
    refuse_broken_tree(before, after, root_is_labelled=root is not None)
    n_edits = len(changes.edits)
    for old, new, answer in zip(before, after, answers, strict=True):
        is_answered = answer.is_checked or bool(answer.edited)
        changes.n_checked += is_answered
        if (new.arc, new.tags) == (old.arc, old.tags):
            continue
        changes.n_moved += not is_answered
        head = None if new.head == old.head else new.head
        deprel = None if new.deprel == old.deprel else new.deprel
        head_line = before[head - 1].line if head else None
        changes.edits[old.line] = Edit(head, head_line, deprel, new.edits)
        changes.words[old.line] = new
        if original.has_deps and new.arc != old.arc:
            changes.stale_deps.append(old.line)
    changes.n_sentences += len(changes.edits) > n_edits


def _answered(word: CheckedWord, answer: CheckedWord, root: str | None) -> CheckedWord:
    """Return the word with what the answer gives, and the answer's place for messages."""
    head = word.head if answer.head is None else answer.head
    deprel = answer.deprel or (answer.head == 0 and not word.says_root and root) or word.deprel
    tags = tuple(map(answer.edits.get, TAG_COLUMNS, word.tags)) if answer.edited else word.tags
    return answer._replace(form=word.form, tags=tags, head=head, deprel=deprel)


def _is_tree(words: Sequence[CheckedWord]) -> bool:
    return sum(word.head == 0 for word in words) == 1 and not any(cycles(words))


def _retagged(original: Original, correction: CheckedSentence) -> list[CheckedWord]:
    """Return the words with a tag that differs from the treebank's, but is not marked as edited."""
    return [
        new
        for old, new in zip(original.sentence.words, correction.words, strict=True)
        if any(
            tag not in ("_", own) and column not in new.edited
            for column, own, tag in zip(TAG_COLUMNS, old.tags, new.tags, strict=True)
        )
    ]


def _places(words: Sequence[CheckedWord]) -> str:
    return first_few([f"{word.file}:{word.line}" for word in words])
