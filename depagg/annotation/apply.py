"""Write corrections into a treebank, and keep every other byte of it."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from depagg.align.text import normal_form
from depagg.annotation.answers import Answer, answers_in, cycles, is_edited, spelt_cycle
from depagg.annotation.clashes import Clashes
from depagg.annotation.combine import combined, without_moved
from depagg.annotation.locate import Repeats
from depagg.annotation.read import with_own_heads
from depagg.annotation.search import WHOLE_SENTENCE, Place, Sought, sought_sentences
from depagg.annotation.slips import Conventions, mended, slip_warnings
from depagg.annotation.versions import Version, in_turns, standing
from depagg.conll.column import BLANK, DEPREL, DEPS, FORM, HEAD, TAG_COLUMNS
from depagg.conll.editing import Edit, edited
from depagg.conll.sources import Source, read_pieces
from depagg.conll.table import Table
from depagg.errors import DepaggError, count, first_few, quote


@dataclass
class Changes:
    edits: dict[int, Edit] = field(default_factory=dict)  # by the treebank's line
    results: dict[int, Answer] = field(default_factory=dict)  # those words as they are to be
    n_checked: int = 0
    n_moved: int = 0  # changed words for which there is no answer
    n_sentences: int = 0  # that change
    stale_deps: list[int] = field(default_factory=list)  # lines
    warnings: list[str] = field(default_factory=list)


def apply_corrections(
    saved: bytes, treebank: Source, corrections: Sequence[Table]
) -> tuple[bytes, Changes]:
    """Return the treebank's `saved` content with the corrections made, and what changed."""
    changes = _plan_changes(saved, treebank, corrections)
    result = edited(saved, _source_of(saved, treebank).dialect(), changes.edits)
    _refuse_unless_made(changes.results, result, treebank)
    return result, changes


def _source_of(content: bytes, treebank: Source) -> Source:
    return Source(io.BytesIO(content), treebank.file, treebank.name, treebank.reading)


def _tables_of(content: bytes, treebank: Source) -> Iterator[Table]:
    """Yield a treebank part by part, with each HEAD as written, even an editor's stand-in."""
    for _, table in read_pieces(_source_of(content, treebank)):
        yield with_own_heads(table)


def _plan_changes(saved: bytes, treebank: Source, corrections: Sequence[Table]) -> Changes:
    """Return the edits that the corrections ask for. Their clashes are settled as in a merge."""
    originals = _Originals(treebank.file, _tables_of(saved, treebank), corrections)
    changes, clashes, unmarked = Changes(), Clashes(), []
    versions: defaultdict[int, list[Version]] = defaultdict(list)
    for file, turn in in_turns(corrections):
        # Other tags can clash, but are not applied, so their slips are not worth a warning.
        _, slips = mended(_with_marked_tags_only(file.written), originals.conventions)
        changes.warnings += slip_warnings(slips)
        for sentence in sought_sentences(mended(file.written, originals.conventions)[0]):
            number = originals.number_of(sentence)
            versions[number].append(Version(number, sentence, file, turn))

    joints = {}
    for number, own in sorted(versions.items()):
        original = originals.by_number[number]
        before = answers_in(original.table, original.index)
        joints[original] = before, combined(standing(own), _n_roots(before) <= 1, clashes).answers
    changes.warnings += clashes.warnings()
    for original, (before, answers) in joints.items():
        unmarked += _unmarked_changes(before, answers)
        after = _corrected(before, answers, _forms(original), originals.conventions)
        has_deps = not original.table.columns[DEPS][original.words].blank.all()
        _add_edits(changes, before, answers, after, has_deps)
    changes.warnings += _warnings(unmarked, changes.stale_deps, treebank.file)
    return changes


class _Originals:
    """The treebank's sentences that have the words, or at least the text, of a correction."""

    def __init__(self, file: str, treebank: Iterable[Table], corrections: Sequence[Table]) -> None:
        self._file = file
        self.conventions = Conventions()
        self.by_number: dict[int, Sought] = {}  # counted from 1
        wanted = [sentence for table in corrections for sentence in sought_sentences(table)]
        texts = (chars for sentence in wanted for chars in (sentence.word_chars, sentence.chars))
        places: dict[str, list[Place]] = {chars: [] for chars in texts}
        number = end = 0
        for table in treebank:
            self.conventions |= Conventions.of_file(table)
            for sentence in sought_sentences(table):
                number, start, end = number + 1, end, end + len(sentence.chars)
                place = Place(start, end, WHOLE_SENTENCE, number, sentence.sent_id or "")
                for chars in places.keys() & {sentence.word_chars, sentence.chars}:
                    places[chars].append(place)
                    self.by_number[number] = sentence
        self._repeats = {chars: Repeats(own) for chars, own in places.items()}

    def number_of(self, correction: Sought) -> int:
        """Return the number of the one sentence that is meant. Range lines only break a tie."""
        places = self._repeats[correction.word_chars].left_by_hints(correction)
        words = list(map(normal_form, _forms(correction)))
        numbers = [
            place.number
            for place in places
            if list(map(normal_form, _forms(self.by_number[place.number]))) == words
        ]
        numbers = [n for n in numbers if self.by_number[n].chars == correction.chars] or numbers
        if len(numbers) == 1:
            return numbers[0]
        if numbers:
            fault, some = f"is {len(numbers)} times in", first_few(list(map(str, numbers)))
            hint = f"Give it its `# sent_id`, or `# sentence_number = N` with one of {some}."
        elif places or self._repeats[correction.chars].left_by_hints(correction):
            fault = "has other words in"
            hint = "Only arcs and tags can be applied; change words in the treebank itself."
        else:
            fault, hint = "is not in", "Check that the corrections were made for this treebank."
        cause = f"the sentence {correction.excerpt} {fault} {quote(self._file)}"
        raise DepaggError(cause, hint, correction.file, correction.line)


def _forms(sentence: Sought) -> list[str]:
    return sentence.table.columns[FORM][sentence.words].strings()


def _with_marked_tags_only(table: Table) -> Table:
    return table.with_columns(
        {at: table.columns[at].replaced(~is_edited(table, at), BLANK) for at in TAG_COLUMNS}
    )


def _unmarked_changes(before: Sequence[Answer], answers: Sequence[Answer]) -> list[Answer]:
    """Return the words with a tag that differs from the treebank's, but is not marked as edited."""
    return [
        new
        for old, new in zip(before, answers, strict=True)
        if any(
            tag not in (BLANK, own) and column not in new.edited
            for column, own, tag in zip(TAG_COLUMNS, old.tags, new.tags, strict=True)
        )
    ]


def _corrected(
    before: list[Answer], answers: list[Answer], forms: list[str], conventions: Conventions
) -> list[Answer]:
    """Return a sentence with the answers written in, or raise an error if they break its tree.

    Faults that the tree already had are let through, so that it can be mended step by step.
    """
    root_label = next((word.deprel for word in before if word.head == 0 and word.says_root), None)
    if root_label is None and conventions.ud_relations:
        root_label = conventions.spelling["root"]

    def answered(word: Answer, answer: Answer) -> Answer:
        deprel = answer.deprel
        if deprel is None and answer.head == 0 and not word.says_root:
            deprel = root_label
        return answer._replace(
            head=word.head if answer.head is None else answer.head,
            deprel=deprel or word.deprel,
            tags=tuple(map(answer.edits.get, TAG_COLUMNS, word.tags)),  # an edit, else the old tag
        )

    after = list(map(answered, before, without_moved(answers)))
    # A move is made only if it is needed: the answer that caused it may have been overruled.
    if _n_roots(after) != 1 or any(cycles(after)):
        after = list(map(answered, before, answers))
    _refuse_new_cycle(before, after)
    if root_label is not None:
        _refuse_new_roots(before, after, forms)
    return after


def _n_roots(words: Sequence[Answer]) -> int:
    return sum(word.head == 0 for word in words)


def _refuse_new_cycle(before: Sequence[Answer], after: Sequence[Answer]) -> None:
    for cycle in cycles(after):
        if changed := [word for word in cycle if after[word - 1].head != before[word - 1].head]:
            at = cycle.index(min(changed))
            path = spelt_cycle(cycle[at:] + cycle[:at])
            cause = f"with the treebank's other arcs, this head makes a cycle: {path}"
            hint = "Give another word on the cycle a new head too."
            raise after[cycle[at] - 1].error(cause, hint)


def _refuse_new_roots(before: Sequence[Answer], after: Sequence[Answer], forms: list[str]) -> None:
    """Raise an error if a changed arc is a second root, or only one half of it says root."""
    roots = [at for at, word in enumerate(after) if word.head == 0]
    had_one_root = _n_roots(before) <= 1
    for at, (old, word) in enumerate(zip(before, after, strict=True)):
        if word.arc == old.arc:
            continue
        if word.head == 0 and len(roots) > 1 and had_one_root:
            other = next(root for root in roots if root != at)
            cause = f"{quote(forms[at])} would be a second root, beside {quote(forms[other])}"
            raise word.error(cause, "Give one of them another head.")
        if word.head is not None and word.deprel and word.says_root != (word.head == 0):
            arc = f"HEAD {word.head} and the relation {quote(word.deprel)}"
            hint = "Give both HEAD and DEPREL; the relation root goes with HEAD 0."
            raise word.error(f"{quote(forms[at])} would have {arc}", hint)


def _add_edits(
    changes: Changes,
    before: Sequence[Answer],
    answers: Sequence[Answer],
    after: Sequence[Answer],
    has_deps: bool,
) -> None:
    """Add one sentence's edits and counts to `changes`."""
    n_edits = len(changes.edits)
    for old, answer, new in zip(before, answers, after, strict=True):
        is_answered = answer.is_checked or bool(answer.edited)
        changes.n_checked += is_answered
        if (new.arc, new.tags) == (old.arc, old.tags):
            continue
        changes.n_moved += not is_answered
        cells, head_line = new.edits, None
        if new.head != old.head:
            cells[HEAD] = str(new.head)
            head_line = before[new.head - 1].line if new.head else None
        if new.deprel and new.deprel != old.deprel:
            cells[DEPREL] = new.deprel
        changes.edits[old.line], changes.results[old.line] = Edit(cells, head_line), new
        if has_deps and new.arc != old.arc:
            changes.stale_deps.append(old.line)
    changes.n_sentences += len(changes.edits) > n_edits


def _warnings(unmarked: Sequence[Answer], stale: Sequence[int], treebank: str) -> Iterator[str]:
    if unmarked:
        places = first_few([f"{word.file}:{word.line}" for word in unmarked])
        yield (
            "only HEAD, DEPREL and the cells that MISC marks, as in Edited=Lemma,Upos,Feats, are "
            "applied, not the other lemmas, tags or features of "
            f"{count(len(unmarked), 'word')}: {places}"
        )
    if stale:
        yield (
            f"{treebank}: DEPS was left as it was, and may be stale around "
            f"{count(len(stale), 'changed word')}, on line{'s' * (len(stale) > 1)} "
            f"{first_few(list(map(str, stale)))}"
        )


def _refuse_unless_made(words: Mapping[int, Answer], result: bytes, treebank: Source) -> None:
    """Read the edited file back, so that no odd layout can make an edit go astray unseen."""
    missing = dict(words)
    with suppress(DepaggError):
        for table in _tables_of(result, treebank) if words else ():
            changed = np.unique(table.word_sentence[np.isin(table.word_line, list(missing))])
            for word in (word for at in changed.tolist() for word in answers_in(table, at)):
                if wanted := missing.get(word.line):
                    read = word._replace(edited=wanted.edited)
                    if (read.arc, read.edits) == (wanted.arc, wanted.edits):
                        del missing[word.line]
    if missing:
        cause = "this line cannot be changed in place, as the file is laid out or encoded"
        hint = "Save the treebank as CoNLL-U in UTF-8, and try again."
        raise DepaggError(cause, hint, treebank.file, min(missing))
