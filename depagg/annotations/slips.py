"""Find slips in annotated cells: mend those whose meaning is plain, and name them all."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from depagg.annotations.sentences import CheckedSentence, CheckedWord
from depagg.conll.parse import DEPREL, FEATS, TAG_COLUMNS, UPOS, XPOS, Parse
from depagg.errors import quote
from depagg.ud import labels as ud
from depagg.ud.roles import output_is_ud

CHECKED_COLUMNS = (UPOS, XPOS, FEATS, DEPREL)
# What editors, scripts and spreadsheets write for a missing value.
_NULLS = frozenset(["null", "undefined", "none", "nan"])
_PLACEHOLDERS = _NULLS | {"nil", "na", "n/a", "#n/a", "-", "--", "__", "?", "??", "???", "*"}
_FEATURE = re.compile(r"[^=]+=[^=]+")
_SIMILARITY = 0.75
_NAMED_LINES = 5
_WARNINGS_PER_FILE = 20

Verdict = tuple[str, str | None]  # a cell as it is to be read, and what to tell the user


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
    def of_file(cls, parse: Parse) -> "Conventions":
        """Return those of a file, as far as this block of it shows them."""
        labels = frozenset(parse.columns[DEPREL].distinct()[0]) - {"_"}
        return cls(labels, output_is_ud([parse], {}), parse.dialect.ud_tags)

    def __or__(self, other: "Conventions") -> "Conventions":
        return Conventions(
            self.labels | other.labels,
            self.ud_relations or other.ud_relations,
            self.ud_tags or other.ud_tags,
        )

    @cached_property
    def spelling(self) -> dict[str, str]:
        """Each known label and relation, by its lower case."""
        known = {*self.labels, *(label.partition(":")[0] for label in self.labels)}
        spelling = {label: label for label in ud.RELATIONS if self.ud_relations}
        return spelling | {label.lower(): label for label in sorted(known)}

    def judge(self, column: int, cell: str) -> Verdict:
        """Return a cell of one of `CHECKED_COLUMNS` as it is to be read, and a remark on a slip."""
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

    def _relation(self, cell: str) -> Verdict:
        if cell in self.labels:
            return cell, None
        label = re.sub(":+", ":", cell).strip(":,;.") or cell
        base, colon, subtype = label.partition(":")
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

    def _tag(self, cell: str) -> Verdict:
        if (tag := "".join(cell.upper().split())) in ud.TAGS:
            return tag, None
        return cell, _unknown(cell, "not one of UD's tags", _closest(tag, ud.TAGS))

    def _features(self, cell: str) -> Verdict:
        mended = re.sub(r" ?([=|,]) ?", r"\1", " ".join(cell.split()))
        mended = re.sub(r" (?=[^ =|]+=)", "|", mended).replace(" ", "")
        if self.ud_relations and self.ud_tags:
            features = [each for each in re.split(r"[|;]|,(?=[^,=|]+=)", mended) if each]
            mended = "|".join(features) or "_"
            if not all(map(_FEATURE.fullmatch, features)):
                return mended, "FEATS is not of the form Name=Value|Name=Value, and is kept"
        return mended, None if mended == cell else "stray spaces or separators in FEATS are mended"


def _closest(typed: str, known: Collection[str]) -> str | None:
    return next(iter(get_close_matches(typed[:60], sorted(known), 1, _SIMILARITY)), None)


def _unknown(cell: str, what: str, like: str | None) -> str:
    return f"{quote(cell)} is {what}, and is kept" + (f"; is {quote(like)} meant?" if like else "")


def mend_sentences(
    sentences: Sequence[CheckedSentence], conventions: Conventions
) -> tuple[list[CheckedSentence], list[str]]:
    """Return the sentences with their slips mended, and warnings that name the lines."""
    verdicts: dict[tuple[int, str], Verdict] = {}
    slips: list[Slip] = []

    def mend(word: CheckedWord) -> CheckedWord:
        cells = dict(zip(TAG_COLUMNS, word.tags, strict=True)) | {DEPREL: word.deprel or "_"}
        edited = word.edited
        for column in CHECKED_COLUMNS:
            if (key := (column, cells[column])) not in verdicts:
                verdicts[key] = conventions.judge(*key)
            cells[column], remark = verdicts[key]
            if remark:
                slips.append(Slip(word.file, word.line, remark))
                edited -= {column} if cells[column] == "_" else set()
        *tags, deprel = cells.values()
        return word._replace(
            tags=tuple(tags), deprel=None if deprel == "_" else deprel, edited=edited
        )

    mended = [replace(each, words=tuple(map(mend, each.words))) for each in sentences]
    return mended, slip_warnings(slips)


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
    more = f" and {len(lines) - _NAMED_LINES:,} more" if lines[_NAMED_LINES:] else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:_NAMED_LINES]))}{more}"
