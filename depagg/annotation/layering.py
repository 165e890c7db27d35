"""Lay the spelling, comments and MISC of people's files over the merge's sentences.

The versions of a sentence are laid one over another, the weakest first. Each decides the keys that
its file uses anywhere, so that leaving one out removes it. Any other key is left as it was.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from depagg.annotation.answers import Annotation
from depagg.annotation.own import OPENING_KEYS, Say, misc_key
from depagg.annotation.search import searched_form
from depagg.arrays import Ints
from depagg.conll.column import BLANK, FEATS, FORM, MISC, Column
from depagg.conll.comments import DOCUMENT_SENT_ID, comment_key, comment_value
from depagg.conll.spacing import NO_SPACE, no_space_in
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD


@dataclass
class _Row:
    """A word, or a multiword token's line."""

    form: str
    feats: str
    misc: list[str]


@dataclass
class _Sentence:
    comments: list[str]
    words: list[_Row]
    ranges: list[_Row]
    tokens: list[_Row]  # each is one of the words or of the ranges

    def comment(self, key: str) -> str | None:
        return next((comment_value(x) for x in self.comments if comment_key(x) == key), None)

    def set_comment(self, key: str, value: str) -> None:
        """Give the first comment with this key the value, and drop any others with it."""
        first, *others = [at for at, x in enumerate(self.comments) if comment_key(x) == key]
        if comment_value(self.comments[first]) != value:
            self.comments[first] = f"# {key} = {value}"
        self.comments = [line for at, line in enumerate(self.comments) if at not in others]

    def spacing_in(self, text: str) -> list[bool] | None:
        """Return whether a text has no space after each token but the last; None if it does not
        spell these tokens."""
        forms = [token.form for token in self.tokens]
        is_whole = "".join(text.split()) == "".join("".join(forms).split())
        no_space = no_space_in(text, forms) if is_whole else None
        return no_space and no_space[:-1]


def with_own_lines(
    table: Table, sentences: Ints, annotation: Annotation, chars: str, misc_is_voted: bool
) -> Table:
    """Return a table with what people gave these of its sentences, which are the annotation's.

    `chars` is the inputs' text there, in the searched spelling. If the table's `misc_is_voted` by
    parsers, a finished sentence from a file that has MISC takes only its spacing from them.
    """
    own, laid = annotation.own, _sentences_of(table.take(sentences))
    versions = _sentences_of(own.table)
    tokens = (token for sentence in laid for token in sentence.tokens)
    for token, in_text in zip(tokens, annotation.spelling.strings(), strict=True):
        # A word that was added lies on part of its neighbour, but is not joined to it.
        if NO_SPACE in token.misc and searched_form(token.form) != in_text:
            token.misc.remove(NO_SPACE)
    has_head = annotation.table.head != NO_HEAD
    is_finished = np.logical_and.reduceat(has_head, annotation.table.sentences[:-1])
    for at, (low, high) in enumerate(pairwise(own.bounds.tolist())):
        sentence, says = laid[at], own.says[low:high]
        if misc_is_voted and is_finished[at] and any(say.misc_keys for say in says):
            for row in *sentence.words, *sentence.ranges:
                row.misc = [entry for entry in row.misc if entry == NO_SPACE]
        merged_id, merged_text = sentence.comment("sent_id"), sentence.comment("text")
        merged_newdoc = sentence.comment("newdoc")
        for version, say in zip(versions[low:high], says, strict=True):
            if annotation.is_echo[at]:  # They are about the copy that the person had in mind.
                version.comments, say = [], say._replace(comment_keys=())
            elif _opening_has_moved(version, merged_id, merged_newdoc):
                version.comments = [
                    x for x in version.comments if comment_key(x) not in OPENING_KEYS
                ]
                say = say._replace(comment_keys=tuple(set(say.comment_keys) - OPENING_KEYS))
            _lay_over(sentence, version, say)
        if sent_id := own.sent_ids[at] or merged_id:
            sentence.set_comment("sent_id", sent_id)
        _renew_stale_text(sentence, merged_text, chars)
    return _with_sentences(table, sentences, laid)


def _opening_has_moved(version: _Sentence, merged_id: str | None, newdoc: str | None) -> bool:
    """Whether a sentence has ceased to open its document, or come to, since a version was made.

    The merge then gives it another ID, and a `newdoc` just if that ID is such as `story-s1`.
    """
    found = DOCUMENT_SENT_ID.fullmatch(merged_id or "")
    if not found or version.comment("sent_id") == merged_id:
        return False
    moved = (None, found[1]) if int(found[2]) == 1 else (found[1], None)
    return (version.comment("newdoc"), newdoc) == moved


def _lay_over(sentence: _Sentence, version: _Sentence, say: Say) -> None:
    sentence.comments = _laid_comments(sentence.comments, version.comments, say.comment_keys)
    rows = [*sentence.words, *sentence.ranges], [*version.words, *version.ranges]
    for row, given in zip(*rows, strict=True):
        row.form = given.form if say.spelling else row.form
        row.feats = row.feats if given.feats == BLANK else given.feats
        decided = {*say.misc_keys, *map(misc_key, given.misc)}
        row.misc = given.misc + [entry for entry in row.misc if misc_key(entry) not in decided]
    # Their text shows the spacing too. It never removes a SpaceAfter=No that they wrote.
    no_space = version.spacing_in(version.comment("text") or "") or []
    for token, given, is_unspaced in zip(sentence.tokens, version.tokens, no_space, strict=False):
        if is_unspaced and NO_SPACE not in token.misc:
            token.misc.append(NO_SPACE)
        elif not is_unspaced and NO_SPACE in token.misc and NO_SPACE not in given.misc:
            token.misc.remove(NO_SPACE)


def _laid_comments(below: list[str], given: list[str], decided: Collection[str]) -> list[str]:
    """Return the given comments, and round them those from below whose keys are open."""
    own = set(map(comment_key, given))
    # The given ones go where the first that they replace was, so `# newdoc` stays on top.
    place = next((at for at, line in enumerate(below) if comment_key(line) in own), len(below))

    def left(lines: list[str]) -> list[str]:
        return [line for line in lines if comment_key(line) not in own.union(decided)]

    return left(below[:place]) + given + left(below[place:])


def _renew_stale_text(sentence: _Sentence, merged_text: str | None, chars: str) -> None:
    """Spell `# text` anew if the tokens have changed under it. A person's own wording stays."""
    if (text := sentence.comment("text")) is None:
        return
    no_space = [NO_SPACE in token.misc for token in sentence.tokens]
    if sentence.spacing_in(text) != no_space[:-1]:
        tokens = zip(sentence.tokens, no_space, strict=True)
        spelt = "".join(x.form if is_unspaced else f"{x.form} " for x, is_unspaced in tokens)
        letters = searched_form(text)
        if text == merged_text or letters == searched_form(spelt) or letters in chars:
            text = spelt.removesuffix(" ")
    sentence.set_comment("text", text)


def _sentences_of(table: Table) -> list[_Sentence]:
    def rows(column: Callable[[int], Column]) -> list[_Row]:
        cells = zip(*(column(at).strings() for at in (FORM, FEATS, MISC)), strict=True)
        return [_Row(form, feats, [] if x == BLANK else x.split("|")) for form, feats, x in cells]

    words, ranges = rows(table.columns.__getitem__), iter(rows(table.range_column))
    bounds = pairwise(table.sentences.tolist())
    sentences = [_Sentence([], words[first:stop], [], []) for first, stop in bounds]
    word_sentence = table.word_sentence.tolist()
    for first, stop in pairwise(table.tokens.tolist()):
        sentence = sentences[word_sentence[first]]
        if stop - first > 1:
            sentence.ranges.append(next(ranges))
        sentence.tokens.append(sentence.ranges[-1] if stop - first > 1 else words[first])
    for at, line in zip(table.comment_sentence.tolist(), table.comments.strings(), strict=True):
        sentences[at].comments.append(line)
    return sentences


def _with_sentences(table: Table, numbers: Ints, sentences: list[_Sentence]) -> Table:
    """Return the table with these sentences' forms, MISC and comments, and their ranges' FEATS."""
    is_replaced = np.isin(table.word_sentence, numbers)
    words = [row for sentence in sentences for row in sentence.words]
    columns = {
        FORM: table.columns[FORM].replaced(is_replaced, Column.of(x.form for x in words)),
        MISC: table.columns[MISC].replaced(is_replaced, Column.of("|".join(x.misc) for x in words)),
    }
    ranges = [row for sentence in sentences for row in sentence.ranges]
    cells = {
        FORM: Column.of(row.form for row in ranges),
        FEATS: Column.of(row.feats for row in ranges),
        MISC: Column.of("|".join(row.misc) for row in ranges),
    }
    in_ranges = is_replaced[table.tokens[table.multiword]]
    range_columns = {at: table.range_column(at).replaced(in_ranges, x) for at, x in cells.items()}

    stays = ~np.isin(table.comment_sentence, numbers)
    lines = Column.of(line for sentence in sentences for line in sentence.comments)
    line_sentence = np.repeat(numbers, [len(sentence.comments) for sentence in sentences])
    line_sentence = np.append(table.comment_sentence[stays], line_sentence)
    table = replace(table.with_columns(columns), range_columns=range_columns)
    return table.with_comments(Column.chain([table.comments[stays], lines]), line_sentence)
