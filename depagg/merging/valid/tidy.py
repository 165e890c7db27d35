"""Mend the format of assembled sentences: their forms, MISC and comments."""

import re
import unicodedata
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Ints, occurrence
from depagg.columns.misc import with_entry
from depagg.columns.spacing import spacing_in
from depagg.conll.entries import NO_SPACE, STANDARD_KEY
from depagg.conll.parse import FORM, MISC
from depagg.conll.spans import Spans
from depagg.conll.write import Treebank
from depagg.merging.valid.ids import ID_LINE, valid_id
from depagg.merging.valid.spelling import plain_cells, valid_misc
from depagg.ud.rules.analysis import having

_TEXT_LINE = b"# text = "
_KEYS = ("", "newdoc", "newpar", "sent_id", "text", "parallel_id")
_OTHER, _NEWDOC, _NEWPAR, _ID, _TEXT, _PARALLEL = range(len(_KEYS))
_WELL_FORMED = re.compile(r"# (?:(sent_id) = [^\s/]+|(text) = \S.*\S)")
_PARALLEL_ID = re.compile(
    r"#\s*parallel_id\s*=\s*[a-z]+/[-0-9a-z]+(/(?=.)(alt[1-9][0-9]*)?(part[1-9][0-9]*)?)?"
)
_RESERVED = re.compile(r"#\s*(?=sent_id|parallel_id)")


class _Comments(NamedTuple):
    lines: Spans
    sentence: Ints
    key: Ints  # places in _KEYS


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
    sentences = np.searchsorted(treebank.tokens, treebank.sentences)
    comments = _completed(_valid_comments(treebank), len(sentences) - 1)

    had_no_space = np.zeros(len(forms), dtype=bool)
    had_no_space[having(misc, np.arange(len(forms)), NO_SPACE)] = True
    texts = np.flatnonzero(comments.key == _TEXT)
    written, no_space = _agree_on_text(comments.lines[texts], forms, had_no_space, sentences)
    opening = comments.sentence[(comments.key == _NEWDOC) | (comments.key == _NEWPAR)]
    no_space[sentences[opening[opening > 0]] - 1] = False
    no_space[-1:] &= not ends_paragraph
    misc = _with_spacing(misc, had_no_space, no_space)

    columns[FORM - 1] = word_forms
    columns[MISC - 1] = word_misc.replaced(first_word[~is_range], misc[~is_range])
    return replace(
        treebank,
        columns=columns,
        token_forms=forms,
        token_misc=misc,
        comments=comments.lines.replaced(texts, written),
        comment_sentence=comments.sentence,
    )


def _valid_comments(treebank: Treebank) -> _Comments:
    """UD's own comments are well-formed, and a second one of a kind goes under another key."""
    comments = [_valid_comment(line) for line in treebank.comments.strings()]
    key = np.array([key for key, _ in comments], dtype=np.int64)
    lines, sentence = [line for _, line in comments], treebank.comment_sentence
    for at in np.flatnonzero((key != _OTHER) & (occurrence(sentence * len(_KEYS) + key) > 0)):
        key[at], lines[at] = _OTHER, _set_aside(lines[at])
    return _Comments(Spans.of(line.encode() for line in lines), sentence, key)


def _valid_comment(line: str) -> tuple[int, str]:
    line = unicodedata.normalize("NFC", line)
    if found := _WELL_FORMED.fullmatch(line):
        return _ID if found[1] else _TEXT, line
    before, equals, value = line.partition("=")
    if not (found := STANDARD_KEY.match(before)):
        if _PARALLEL_ID.fullmatch(line):
            return _PARALLEL, line
        return _OTHER, _set_aside(line) if _RESERVED.match(line) else line
    key = _KEYS.index(found[1])
    value = value if equals and found.end() == len(before) else line[found.end() :]
    if key == _ID:
        return key, ID_LINE + valid_id(value)
    return key, _TEXT_LINE.decode() + value.strip() if key == _TEXT else line


def _set_aside(line: str) -> str:
    return "# original_" + line.lstrip("#").lstrip()


def _completed(comments: _Comments, n_sentences: int) -> _Comments:
    """Add an empty ID before each text that lacks one, and an empty text after each lone ID."""
    place = np.full((len(_KEYS), n_sentences), np.inf)
    place[comments.key, comments.sentence] = np.arange(len(comments.key))
    no_id, no_text = (np.flatnonzero(np.isinf(place[key])) for key in (_ID, _TEXT))
    empty = Spans.repeated(ID_LINE.encode(), len(no_id)), Spans.repeated(_TEXT_LINE, len(no_text))
    sentence = np.concatenate([comments.sentence, no_id, no_text])
    key = np.concatenate([comments.key, np.repeat([_ID, _TEXT], [len(no_id), len(no_text)])])
    places = [np.arange(len(comments.key)), place[_TEXT, no_id] - 0.5, place[_ID, no_text] + 0.5]
    order = np.lexsort((np.concatenate(places), sentence))
    return _Comments(Spans.chain([comments.lines, *empty])[order], sentence[order], key[order])


def _agree_on_text(
    lines: Spans, forms: Spans, no_space: Bools, bounds: Ints
) -> tuple[Spans, Bools]:
    """A text that spells its tokens stays and gives their spacing. Others are written anew."""
    spaced, no_space = ~no_space, no_space.copy()
    spaced[bounds[1:] - 1] = False
    empty = np.flatnonzero(forms.length == 0)
    forms = forms.replaced(empty, Spans.repeated(b"_", len(empty)))
    spelt = Spans.zip([forms, Spans.repeated(b" ", len(forms)).only(spaced)]).grouped(2 * bounds)
    texts = Spans(lines.buffer, lines.start + len(_TEXT_LINE), lines.end)
    anew = texts.length == 0
    for sentence in np.flatnonzero(~anew & (texts.hashes != spelt.hashes)).tolist():
        text, (first, stop) = texts.at(sentence).decode(), bounds[sentence : sentence + 2]
        has_same_letters = "".join(text.split()) == "".join(spelt.at(sentence).decode().split())
        if has_same_letters and (spacing := spacing_in(text, forms[first:stop].strings())):
            no_space[first : stop - 1] = np.array(spacing[:-1]) > 0
        else:
            anew[sentence] = True
    return lines.replaced(np.flatnonzero(anew), spelt[anew].after(_TEXT_LINE)), no_space


def _with_spacing(misc: Spans, had_no_space: Bools, no_space: Bools) -> Spans:
    gains, loses = (np.flatnonzero(x) for x in (no_space > had_no_space, no_space < had_no_space))
    entries = (field.split(b"|") for field in misc[loses].tolist())
    misc = misc.replaced(loses, Spans.of(b"|".join(filter(NO_SPACE.__ne__, x)) for x in entries))
    return misc.replaced(gains, with_entry(misc[gains], Spans.repeated(NO_SPACE, len(gains))))
