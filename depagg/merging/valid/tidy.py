"""Mend the format of assembled sentences: their forms, MISC and comments."""

import re
import unicodedata
from dataclasses import replace
from itertools import pairwise

import numpy as np

from depagg.arrays import Bools, Ints, offsets, owners
from depagg.columns.misc import with_entry
from depagg.columns.spacing import spacing_in
from depagg.conll.entries import NO_SPACE, STANDARD_KEY
from depagg.conll.parse import FORM, MISC
from depagg.conll.spans import Spans
from depagg.conll.write import Treebank
from depagg.merging.valid.ids import ID_LINE, valid_id
from depagg.merging.valid.spelling import plain_cells, valid_misc
from depagg.ud.rules.analysis import having

_TEXT_LINE = "# text = "
_PARALLEL_ID = re.compile(
    r"#\s*parallel_id\s*=\s*[a-z]+/[-0-9a-z]+(/(?=.)(alt[1-9][0-9]*)?(part[1-9][0-9]*)?)?"
)
_RESERVED = re.compile(r"#\s*(?=sent_id|parallel_id|text\s*=)")


class _Comments:
    """One sentence's comments, with each of UD's own once and well-formed."""

    def __init__(self, lines: list[str]) -> None:
        self.lines: list[str] = []
        self.keys: dict[str, int] = {}  # where each of UD's own is
        for line in lines:
            self._add(line)
        if "sent_id" not in self.keys:
            self._insert("sent_id", ID_LINE, self.keys.get("text", len(self.lines)))
        if "text" not in self.keys:
            self._insert("text", _TEXT_LINE, self.keys["sent_id"] + 1)

    @property
    def text(self) -> str:
        return self.lines[self.keys["text"]][len(_TEXT_LINE) :]

    @text.setter
    def text(self, text: str) -> None:
        self.lines[self.keys["text"]] = _TEXT_LINE + text

    def _add(self, line: str) -> None:
        before, equals, value = line.partition("=")
        if found := STANDARD_KEY.match(before):
            key, value = found[1], value if equals else line[found.end() :]
            if key == "sent_id":
                line = ID_LINE + valid_id(value)
            elif key == "text":
                line = _TEXT_LINE + value.strip()
        else:
            key = "parallel_id" if _PARALLEL_ID.fullmatch(line) else ""
        if key and key not in self.keys:
            self.keys[key] = len(self.lines)
            self.lines.append(line)
        elif reserved := _RESERVED.match(line):
            self.lines.append(f"# original_{line[reserved.end() :]}")
        elif not key:
            self.lines.append(line)

    def _insert(self, key: str, line: str, place: int) -> None:
        self.lines.insert(place, line)
        self.keys = {name: at + (at >= place) for name, at in self.keys.items()} | {key: place}


def tidied(treebank: Treebank, ends_paragraph: bool) -> Treebank:
    """Each sentence gets one `# text` that spells its tokens, and one `# sent_id`.

    An ID that no input has is left empty, for `SentenceIds`, which sees all the blocks.
    `ends_paragraph` says that the next block opens one.
    """
    columns, is_range = list(treebank.columns), np.diff(treebank.tokens) > 1
    ranges, first_word = np.flatnonzero(is_range), treebank.tokens[:-1]
    word_forms, word_misc = plain_cells(columns[FORM - 1]), valid_misc(columns[MISC - 1])
    forms = word_forms[first_word].replaced(ranges, plain_cells(treebank.token_forms[ranges], ""))
    misc = word_misc[first_word].replaced(ranges, valid_misc(treebank.token_misc[ranges]))

    lines = [unicodedata.normalize("NFC", line) for line in treebank.comments.strings()]
    bounds = np.searchsorted(treebank.comment_sentence, np.arange(len(treebank.sentences)))
    comments = [_Comments(lines[low:high]) for low, high in pairwise(bounds.tolist())]
    sentences = np.searchsorted(treebank.tokens, treebank.sentences)
    had_no_space = np.zeros(len(forms), dtype=bool)
    had_no_space[having(misc, np.arange(len(forms)), NO_SPACE)] = True
    no_space = _agree_on_text(comments, forms, had_no_space, sentences)
    opens = [not own.keys.keys().isdisjoint(("newdoc", "newpar")) for own in comments]
    no_space[sentences[1:][[*opens, ends_paragraph][1:]] - 1] = False
    misc = _with_spacing(misc, had_no_space, no_space)

    columns[FORM - 1] = word_forms
    columns[MISC - 1] = word_misc.replaced(first_word[~is_range], misc[~is_range])
    sizes = np.array([len(own.lines) for own in comments], dtype=np.int64)
    return replace(
        treebank,
        columns=columns,
        token_forms=forms,
        token_misc=misc,
        comments=Spans.of(line.encode() for own in comments for line in own.lines),
        comment_sentence=owners(offsets(sizes)),
    )


def _agree_on_text(comments: list[_Comments], forms: Spans, no_space: Bools, bounds: Ints) -> Bools:
    """Return the spacing of each text that spells its tokens, and write the other texts anew."""
    spaced, no_space = ~no_space, no_space.copy()
    spaced[bounds[1:] - 1] = False
    empty = np.flatnonzero(forms.length == 0)
    forms = forms.replaced(empty, Spans.repeated(b"_", len(empty)))
    spelt = Spans.zip([forms, Spans.repeated(b" ", len(forms)).only(spaced)]).grouped(2 * bounds)
    for sentence, (own, text) in enumerate(zip(comments, spelt.strings(), strict=True)):
        if own.text == text:
            continue
        first, stop = bounds[sentence : sentence + 2]
        has_same_letters = own.text and "".join(own.text.split()) == "".join(text.split())
        if has_same_letters and (spacing := spacing_in(own.text, forms[first:stop].strings())):
            no_space[first : stop - 1] = np.array(spacing[:-1]) > 0
        else:
            own.text = text
    return no_space


def _with_spacing(misc: Spans, had_no_space: Bools, no_space: Bools) -> Spans:
    gains, loses = (np.flatnonzero(x) for x in (no_space > had_no_space, no_space < had_no_space))
    entries = (field.split(b"|") for field in misc[loses].tolist())
    misc = misc.replaced(loses, Spans.of(b"|".join(filter(NO_SPACE.__ne__, x)) for x in entries))
    return misc.replaced(gains, with_entry(misc[gains], Spans.repeated(NO_SPACE, len(gains))))
