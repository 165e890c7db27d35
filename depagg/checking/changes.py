"""Find checked sentences in a treebank, and work out what they change."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from depagg.align.text import normal_form
from depagg.annotations.read import checked_sentences
from depagg.annotations.search import Finder
from depagg.annotations.sentences import CheckedSentence, CheckedWord
from depagg.annotations.text import searched_text
from depagg.annotations.validate import refuse_broken_tree
from depagg.checking.verbatim import Edit
from depagg.conll.parse import DEPS, Parse
from depagg.conll.read import read_piece
from depagg.corpus.blocks import Corpus
from depagg.corpus.sources import Source
from depagg.errors import DepaggError, count, quote

_NAMED = 5


@dataclass(frozen=True)
class _Original:
    number: int  # from 1
    sentence: CheckedSentence
    has_deps: bool


@dataclass
class Changes:
    edits: dict[int, Edit] = field(default_factory=dict)  # by the treebank's line
    arcs: dict[int, tuple[int | None, str | None]] = field(default_factory=dict)  # to be, likewise
    n_checked: int = 0
    n_sentences: int = 0  # that change
    stale_deps: list[int] = field(default_factory=list)  # lines
    warnings: list[str] = field(default_factory=list)


def plan_changes(treebank: Source, corrections: Sequence[CheckedSentence]) -> Changes:
    """Where two corrections of one word differ, the later wins."""
    originals = _with_text(treebank, {sentence.chars for sentence in corrections})
    versions: defaultdict[int, list[CheckedSentence]] = defaultdict(list)
    by_number = {}
    for sentence in corrections:
        original = _the_one_meant(sentence, originals[sentence.chars], treebank.file)
        by_number[original.number] = original
        versions[original.number].append(sentence)
    changes, overruled, retagged = Changes(), [], []
    for number, own in sorted(versions.items()):
        answers, lost = _latest(own)
        _add(changes, by_number[number], answers)
        overruled += lost
        retagged += _retagged(by_number[number].sentence, own)
    if overruled:
        changes.warnings.append(
            f"a later correction overrules {count(len(overruled), 'answer')}: {_places(overruled)}"
        )
    if retagged:
        changes.warnings.append(
            f"only HEAD and DEPREL are applied, not the other lemmas, tags or features of "
            f"{count(len(retagged), 'word')}: {_places(retagged)}"
        )
    if lines := changes.stale_deps:
        changes.warnings.append(
            f"{treebank.file}: DEPS was left as it was, and may be stale around "
            f"{count(len(lines), 'changed word')}, on line{'s' * (len(lines) > 1)} "
            f"{_some(list(map(str, lines)))}"
        )
    return changes


def refuse_unless_made(changes: Changes, result: Source, treebank: str) -> None:
    """Read the edited file back, so that no odd layout can make an edit go astray unseen."""
    missing = dict(changes.arcs)
    with suppress(DepaggError):
        for parse in _parses(result) if missing else ():
            is_edited = np.isin(parse.line[parse.word_sentence] + parse.lines_above, [*missing])
            for sentence in checked_sentences(parse, np.unique(parse.word_sentence[is_edited])):
                for word in sentence.words:
                    if missing.get(word.line) == word.arc:
                        del missing[word.line]
    if missing:
        cause = "this line cannot be changed in place, as the file is laid out or encoded"
        hint = "Save the treebank as CoNLL-U in UTF-8, and try again."
        raise DepaggError(cause, hint, treebank, min(missing))


def _parses(source: Source) -> Iterator[Parse]:
    """Yield the blocks with their arcs as written, even where an editor left HEAD 0 throughout."""
    return (read_piece(block.pieces[0]) for block in Corpus([source]))


def _with_text(treebank: Source, texts: set[str]) -> defaultdict[str, list[_Original]]:
    """Return the treebank's sentences that have one of these texts, by text."""
    originals, done, finder = defaultdict(list), 0, Finder(texts)
    for parse in _parses(treebank):
        filled = set(parse.word_sentence[~parse.columns[DEPS].blank].tolist())
        found = finder.whole_sentences(searched_text(parse))
        for at, sentence in zip(found, checked_sentences(parse, np.array(found)), strict=True):
            originals[sentence.chars].append(_Original(done + at + 1, sentence, at in filled))
        done += parse.n_sentences
    return originals


def _the_one_meant(wanted: CheckedSentence, same_text: list[_Original], treebank: str) -> _Original:
    def refusal(cause: str, hint: str) -> DepaggError:
        return DepaggError(f"the sentence {wanted.excerpt} {cause}", hint, wanted.file, wanted.line)

    if not same_text:
        hint = "Check that the corrections were made for this treebank."
        raise refusal(f"is not in {quote(treebank)}", hint)
    found = same_text
    if wanted.sent_id:
        found = [each for each in found if each.sentence.sent_id == wanted.sent_id] or found
    found = [each for each in found if each.number == wanted.number] or found
    found = [each for each in found if _forms(each.sentence) == _forms(wanted)]
    if not found:
        hint = "Only arcs can be applied; change words in the treebank itself."
        raise refusal(f"has other words in {quote(treebank)}", hint)
    if len(found) > 1:
        numbers = _some([str(each.number) for each in found])
        hint = f"Give it its `# sent_id`, or `# sentence_number = N` with one of {numbers}."
        raise refusal(f"is {len(found)} times in {quote(treebank)}", hint)
    return found[0]


def _forms(sentence: CheckedSentence) -> list[str]:
    return [normal_form(word.form) for word in sentence.words]


def _latest(versions: Sequence[CheckedSentence]) -> tuple[list[CheckedWord], list[CheckedWord]]:
    """Each word's last answer, and the answers that are overruled."""
    words, overruled = list(versions[0].words), []
    for version in versions[1:]:
        for at, (old, new) in enumerate(zip(words, version.words, strict=True)):
            if new.is_checked:
                words[at] = _overlaid(old, new)
                if _overlaid(words[at], old).arc != words[at].arc:
                    overruled.append(old)
    return words, overruled


def _overlaid(word: CheckedWord, answer: CheckedWord) -> CheckedWord:
    """The word with what the answer gives, and the answer's place for messages."""
    head = word.head if answer.head is None else answer.head
    deprel = answer.deprel or word.deprel
    return word._replace(head=head, deprel=deprel, file=answer.file, line=answer.line)


def _add(changes: Changes, original: _Original, answers: Sequence[CheckedWord]) -> None:
    before = original.sentence.words
    after = list(map(_overlaid, before, answers))
    changes.n_checked += sum(answer.is_checked for answer in answers)
    changed = [at for at, word in enumerate(after) if word.arc != before[at].arc]
    if not changed:
        return
    refuse_broken_tree(before, after)
    changes.n_sentences += 1
    for old, new in ((before[at], after[at]) for at in changed):
        head = None if new.head == old.head else new.head
        deprel = None if new.deprel == old.deprel else new.deprel
        changes.edits[old.line] = Edit(head, before[head - 1].line if head else None, deprel)
        changes.arcs[old.line] = new.arc
        if original.has_deps:
            changes.stale_deps.append(old.line)


def _retagged(original: CheckedSentence, versions: Sequence[CheckedSentence]) -> list[CheckedWord]:
    return [
        new
        for version in versions
        for old, new in zip(original.words, version.words, strict=True)
        if any(tag not in ("_", own) for own, tag in zip(old.tags, new.tags, strict=True))
    ]


def _places(words: Sequence[CheckedWord]) -> str:
    return _some([f"{word.file}:{word.line}" for word in words])


def _some(things: Sequence[str]) -> str:
    return ", ".join(things[:_NAMED]) + (", …" if things[_NAMED:] else "")
