"""Find slips in annotation: mend those whose meaning is plain, and name or refuse the others."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from depagg.annotation.answers import (
    answers_in,
    cycles,
    is_labelled_root,
    spelt_cycle,
    without_edited_mark,
)
from depagg.arrays import Bools, Ints, run_starts
from depagg.conll.column import BLANK, DEPREL, FEATS, FORM, MISC, UPOS, XPOS, Column
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT, in_cycle
from depagg.errors import DepaggError, quote
from depagg.ud import labels as ud
from depagg.ud.schemes import output_is_ud

_JUDGED_COLUMNS = (UPOS, XPOS, FEATS, DEPREL)
# What editors, scripts and spreadsheets write for a missing value.
_NULLS = frozenset(["null", "undefined", "none", "nan"])
_PLACEHOLDERS = _NULLS | {"nil", "na", "n/a", "#n/a", "-", "--", "__", "?", "??", "???", "*"}
_FEATURE = re.compile(r"[^=]+=[^=]+")
_SIMILARITY = 0.75
_COMPARED_CHARS = 60
_NAMED_LINES = 5
_WARNINGS_PER_FILE = 20

_Judged = tuple[str, str | None]  # a cell as it is to be read, and what to tell the user


class Slip(NamedTuple):
    file: str
    line: int
    remark: str


@dataclass(frozen=True)
class Conventions:
    """How the text that was annotated writes its relations and tags."""

    labels: frozenset[str] = frozenset()
    ud_relations: bool = False
    ud_tags: bool = False

    @classmethod
    def of_file(cls, table: Table) -> "Conventions":
        """Return those of a file, as far as this part of it shows them."""
        labels = frozenset(table.columns[DEPREL].distinct()[0]) - {BLANK}
        return cls(labels, output_is_ud([table], {}), table.dialect.ud_tags)

    def __or__(self, other: "Conventions") -> "Conventions":
        return Conventions(
            self.labels | other.labels,
            self.ud_relations or other.ud_relations,
            self.ud_tags or other.ud_tags,
        )

    @cached_property
    def spelling(self) -> dict[str, str]:
        """Each known label and relation, by its lower case."""
        known = {*self.labels, *map(ud.without_subtype, self.labels)}
        spelling = {label: label for label in ud.RELATIONS if self.ud_relations}
        return spelling | {label.lower(): label for label in sorted(known)}

    def judge(self, column: int, cell: str) -> _Judged:
        """Return a cell of one of `_JUDGED_COLUMNS` as it is to be read, and a remark on a slip."""
        if cell == "_":
            return cell, None
        if self._is_placeholder(column, cell):
            return "_", f"{quote(cell)} is read as _, that is, as not given"
        if column == FEATS:
            return self._features(cell)
        if column == DEPREL:
            mended, doubt = self._relation(cell)
        else:
            mended, doubt = self._tag(cell) if column == UPOS and self.ud_tags else (cell, None)
        if mended != cell and not doubt:
            return mended, f"{quote(cell)} is read as {quote(mended)}"
        return mended, doubt

    def _is_placeholder(self, column: int, cell: str) -> bool:
        if column == DEPREL:
            is_used = cell in self.labels and not self.ud_relations
            return cell.lower() in _PLACEHOLDERS and not is_used
        # Other tag sets have tags like `-` and `NIL`.
        return cell.lower() in (_PLACEHOLDERS if self.ud_tags and column != XPOS else _NULLS)

    def _relation(self, cell: str) -> _Judged:
        """Mend a label's case and stray punctuation, and remark on one that is still unknown."""
        if cell in self.labels:
            return cell, None
        label = re.sub(":+", ":", cell).strip(":,;.") or cell
        base = ud.without_subtype(label)
        colon, subtype = label[len(base) :][:1], label[len(base) + 1 :]
        if label.lower() in self.spelling:
            return self.spelling[label.lower()], None
        if base.lower() in self.spelling:
            base = self.spelling[base.lower()]
            subtype = subtype.lower() if self.ud_relations else subtype
            used = [each.partition(":")[2] for each in self.labels if each.startswith(base + ":")]
            label, like = base + colon + subtype, _closest(subtype, used)
            return label, like and _unknown(label, "a new subtype", f"{base}:{like}")
        if not self.spelling:
            return label, None
        like = _closest(label.lower(), self.spelling)
        what = "neither UD's relation nor the text's" if self.ud_relations else "a new relation"
        return label, _unknown(label, what, like and self.spelling[like])

    def _tag(self, cell: str) -> _Judged:
        if (tag := "".join(cell.upper().split())) in ud.TAGS:
            return tag, None
        return cell, _unknown(cell, "not one of UD's tags", _closest(tag, ud.TAGS))

    def _features(self, cell: str) -> _Judged:
        """Drop the spaces in FEATS, and put bars where other signs separate the features."""
        mended = re.sub(r" ?([=|,]) ?", r"\1", " ".join(cell.split()))
        mended = re.sub(r" (?=[^ =|]+=)", "|", mended).replace(" ", "")
        if self.ud_relations and self.ud_tags:
            features = [each for each in re.split(r"[|;]|,(?=[^,=|]+=)", mended) if each]
            mended = "|".join(features) or "_"
            if not all(map(_FEATURE.fullmatch, features)):
                return mended, "FEATS is not of the form Name=Value|Name=Value, and is kept"
        return mended, None if mended == cell else "stray spaces or separators in FEATS are mended"


def _closest(typed: str, known: Collection[str]) -> str | None:
    matches = get_close_matches(typed[:_COMPARED_CHARS], sorted(known), n=1, cutoff=_SIMILARITY)
    return matches[0] if matches else None


def _unknown(cell: str, what: str, like: str | None) -> str:
    return f"{quote(cell)} is {what}, and is kept" + (f"; is {quote(like)} meant?" if like else "")


def mended(table: Table, conventions: Conventions) -> tuple[Table, list[Slip]]:
    """Return the table with the slips in its cells mended, and those slips."""
    slips: list[Slip] = []
    lines, columns = table.word_line, {MISC: table.columns[MISC][:]}
    for column in _JUDGED_COLUMNS:
        cells, which = table.columns[column].distinct()
        verdicts = [conventions.judge(column, cell) for cell in cells]
        remarks = {at: remark for at, (_, remark) in enumerate(verdicts) if remark}
        if not remarks:
            continue
        words = np.flatnonzero(np.isin(which, list(remarks)))
        slips += [Slip(table.name, int(lines[word]), remarks[which[word]]) for word in words]
        columns[column] = Column.of(cell for cell, _ in verdicts)[which]
        # A cell that was read as not given must not pass for one that was edited to be empty.
        emptied = words[columns[column][words].blank]
        unmark = partial(without_edited_mark, column=column)
        columns[MISC][emptied] = columns[MISC][emptied].map(unmark)
    return table.with_columns(columns), slips


def mended_by_own_standard(table: Table) -> tuple[Table, list[Slip]]:
    """Mend a table by its own file's conventions, and open the relations of wrong roots."""
    conventions = Conventions.of_file(table)
    if not conventions.ud_relations:
        return mended(table, conventions)
    # The file's slips must not count as part of its standard.
    conventions = replace(conventions, labels=frozenset(filter(_is_ud, conventions.labels)))
    table, slips = mended(table, conventions)
    wrong = _has_wrong_root_label(table)
    remark = "the relation root goes with HEAD 0, so this word's is read as not given"
    slips += _slips_at(table, wrong, remark)
    return table.with_columns({DEPREL: table.columns[DEPREL].replaced(wrong, BLANK)}), slips


def _is_ud(label: str) -> bool:
    parts = label.split(":")
    return parts[0] in ud.RELATIONS | ud.VERSION_1_RELATIONS and all(parts)


def _has_wrong_root_label(table: Table) -> Bools:
    """Mark the whole arcs of which only HEAD, or only DEPREL, says root."""
    is_whole = (table.head != NO_HEAD) & ~table.columns[DEPREL].blank
    wrong: Bools = is_whole & (is_labelled_root(table) != (table.head == ROOT))
    return wrong


def wrong_roots(table: Table, conventions: Conventions, one_root: bool) -> Iterator[DepaggError]:
    """Yield an error for each second root, and where only one of HEAD and DEPREL says root."""
    forms, roots = table.columns[FORM], np.flatnonzero(table.head == ROOT)
    further = np.flatnonzero(~run_starts(table.word_sentence[roots]))  # places in `roots`
    for at in further if one_root else ():
        first, second = roots[at - 1], roots[at]
        cause = f"{quote(forms[second])} is a second root, after {quote(forms[first])}"
        hint = "Give one of them another head, split the sentence, or merge with --roots many."
        yield _error_at(table, second, cause, hint)
    # Other schemes may give their roots several relations.
    root_is_labelled = conventions.ud_relations or (one_root and "root" in conventions.spelling)
    for word in np.flatnonzero(_has_wrong_root_label(table)).tolist():
        form, deprel = quote(forms[word]), quote(table.columns[DEPREL][word])
        if table.head[word] != ROOT and (one_root or root_is_labelled):
            cause = f"{form} has the relation root, but its HEAD is {table.head_id[word]}"
            yield _error_at(table, word, cause, "Set HEAD to 0, or give another relation.")
        elif root_is_labelled:
            cause = f"{form} has HEAD 0, but the relation {deprel}"
            hint = "Write root as its relation, or give it another head."
            yield _error_at(table, word, cause, hint)


def spaced_relations(table: Table) -> Iterator[DepaggError]:
    """Yield an error for each relation that holds whitespace, and so could not be written."""
    deprels = table.columns[DEPREL]
    for word in np.flatnonzero(deprels.array(lambda label: label.split() != [label])).tolist():
        cause = f"{quote(deprels[word])} cannot be a relation"
        yield _error_at(table, word, cause, "Write it without spaces.")


def cycle_errors(table: Table) -> Iterator[DepaggError]:
    """Yield an error for each cycle among the heads that are given."""
    word_id = table.word_id
    for cycle in _cycles_in(table):
        cause = f"the checked heads form a cycle: {spelt_cycle(word_id[cycle].tolist())}"
        yield _error_at(table, cycle[0], cause, "Change one of them, or set it to _.")


def refuse_all(faults: Iterable[DepaggError]) -> None:
    """Raise one error that names every fault, so that one run shows all that must be mended."""
    by_place: dict[tuple[str, int], DepaggError] = {}
    for fault in faults:
        by_place.setdefault((fault.file or "", fault.line or 0), fault)
    if not by_place:
        return
    first, *others = (by_place[place] for place in sorted(by_place))
    lines, hints = [f"  {first.hint}"], {first.hint}
    for fault in others:  # Each way out is told once.
        hint = None if fault.hint in hints else fault.hint
        lines.append(str(DepaggError(fault.cause, hint, fault.file, fault.line)))
        hints.add(hint)
    raise DepaggError(first.cause, "\n".join(lines).lstrip(), first.file, first.line)


def with_cycles_opened(table: Table) -> tuple[Table, list[Slip]]:
    """Return the table without the heads that are on cycles, and a slip for each."""
    is_on_cycle = np.zeros(table.n_words, dtype=bool)
    for cycle in _cycles_in(table):
        is_on_cycle[cycle] = True
    slips = _slips_at(table, is_on_cycle, "this head is part of a cycle, and is read as not given")
    return replace(table, head=np.where(is_on_cycle, NO_HEAD, table.head)), slips


def _cycles_in(table: Table) -> Iterator[Ints]:
    """Yield the words on each cycle."""
    for sentence in np.unique(table.word_sentence[in_cycle(table.head)]).tolist():
        for ids in cycles(answers_in(table, sentence)):
            yield table.sentences[sentence] + np.array(ids) - 1


def _slips_at(table: Table, words: Bools, remark: str) -> list[Slip]:
    return [Slip(table.name, line, remark) for line in table.word_line[words].tolist()]


def _error_at(table: Table, word: int, cause: str, hint: str) -> DepaggError:
    return DepaggError(cause, hint, table.name, int(table.word_line[word]))


def slip_warnings(slips: Iterable[Slip]) -> list[str]:
    """Return a warning for each kind of slip in each file, with its first lines."""
    lines: defaultdict[str, dict[str, list[int]]] = defaultdict(dict)
    for file, line, remark in sorted(slips):
        lines[file].setdefault(remark, []).append(line)
    warnings = []
    for file, by_remark in lines.items():
        kinds = list(by_remark.items())
        for remark, (first, *others) in kinds[:_WARNINGS_PER_FILE]:
            also = f" (also on {name_lines(others)})" if others else ""
            warnings.append(f"{file}:{first}: {remark}{also}")
        if rest := sorted(line for _, own in kinds[_WARNINGS_PER_FILE:] for line in own):
            warnings.append(f"{file}: has further slips or new labels, on {name_lines(rest)}")
    return warnings


def name_lines(lines: Sequence[int]) -> str:
    """Return `line 4`, or `lines 4, 9, 12, 20, 31 and 7 more`."""
    more = f" and {len(lines) - _NAMED_LINES:,} more" if len(lines) > _NAMED_LINES else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:_NAMED_LINES]))}{more}"
