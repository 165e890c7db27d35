"""Give any parser's output the document, the paragraphs and the spacing of its text."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from depagg.arrays import Bools, Ints, offsets, run_starts
from depagg.conll.column import BLANK, DEPREL, DEPS, MISC, Column
from depagg.conll.comments import STANDARD_KEYS, comment_key
from depagg.conll.extra import with_declaration
from depagg.conll.spacing import NO_SPACE, texts_of
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.errors import quote
from depagg.parsers.gaps import with_missing_words
from depagg.parsers.texts import Piece, Unit

_SPACING = re.compile(r"SpaceAfter=|Spaces[A-Z]")
_NO_LETTERS = re.compile(r"[\W_]+")


def on_text(parse: Table, piece: Piece) -> Table:
    """Return a parse with all its text's words, breaks and spaces, and with `# newpar`."""
    parse = with_missing_words(parse, piece)
    runs = [text.split() for text in piece.texts]
    chars = "".join(run for own in runs for run in own)
    spaces = offsets(np.array([len(run) for own in runs for run in own]))
    starts = spaces[offsets(np.array(list(map(len, runs))))[:-1]]

    forms = ["".join(form.split()) for form in parse.token_forms.strings()]
    sizes = np.array(list(map(len, forms)))
    start = _places("".join(forms), chars)[offsets(sizes)[:-1]]
    is_as_written = np.array(list(map(chars.startswith, forms, start.tolist())))
    if not parse.dialect.is_conllu:  # Its last two columns are PHEAD and PDEPREL.
        blank = Column.repeated(BLANK, parse.n_words)
        parse = parse.with_columns({DEPS: blank, MISC: blank})
    parse = _with_spacing(parse, is_as_written, np.isin(start + sizes, spaces))

    passage = np.searchsorted(starts, start, "right") - 1
    is_next = run_starts(passage)
    opens = parse.opens_sentence[:-1] & (is_next | (piece.unit is Unit.PARAGRAPH))
    opens |= is_next & (start == starts[passage])
    paragraph = np.cumsum([each.opens_paragraph for each in piece.passages])[passage]
    opens_paragraph = np.diff(paragraph[opens], prepend=0) > 0
    return _with_breaks(parse, opens, np.flatnonzero(opens_paragraph).tolist())


class Change(NamedTuple):
    """A place where a parse does not spell its text."""

    is_loss: bool
    text: str  # from there on

    def __str__(self) -> str:
        deed = "left out some of" if self.is_loss else "changed"
        return f"{deed} the text, first at {quote(self.text)}"


def change_of(parse: Table, piece: Piece) -> Change | None:
    """Return the first place where a parse lacks letters or digits, or else where it has others."""

    def letters(text: str) -> str:  # Parsers are free with case, quotes and ligatures.
        return _NO_LETTERS.sub("", unicodedata.normalize("NFKD", text).casefold())

    own = letters("".join(parse.token_forms.strings()))
    if not (edits := Levenshtein.editops(own, letters(piece.text), score_hint=1)):
        return None
    edit = min(edits, key=lambda each: each.tag != "insert")
    runs = piece.text.split()
    at = int(
        np.searchsorted(np.cumsum([len(letters(x)) for x in runs[:-1]]), edit.dest_pos, "right")
    )
    return Change(edit.tag == "insert", " ".join(runs[at : at + 8]))


def _places(own: str, text: str) -> Ints:
    """Return the place in a text of each character of a parser's copy of it, and of its end."""
    places = np.full(len(own) + 1, len(text))
    for edit in Levenshtein.opcodes(own, text, score_hint=1):
        size = edit.src_end - edit.src_start
        steps = np.arange(size) * (edit.tag != "delete")
        places[edit.src_start : edit.src_end] = edit.dest_start + steps
    return places


def _with_spacing(parse: Table, known: Bools, is_spaced: Bools) -> Table:
    """Return the parse with SpaceAfter=No on those `known` tokens that no space follows."""

    def respaced(misc: str, *more: str) -> str:
        entries = [x for x in misc.split("|") if x != BLANK and not _SPACING.match(x)]
        return "|".join([*entries, *more]) or BLANK

    misc = parse.token_column(MISC)[:]
    misc[known & is_spaced] = misc[known & is_spaced].map(respaced)
    misc[known & ~is_spaced] = misc[known & ~is_spaced].map(lambda x: respaced(x, NO_SPACE))
    is_plain = np.diff(parse.tokens) == 1
    words = parse.columns[MISC].replaced(parse.tokens[:-1][is_plain], misc[is_plain])
    ranges = {**parse.range_columns, MISC: misc[~is_plain]}
    return replace(parse.with_columns({MISC: words}), range_columns=ranges)


def _with_breaks(parse: Table, opens: Bools, paragraphs: Collection[int]) -> Table:
    """Return the parse with a sentence at each token that `opens` one. Arcs across them go."""
    new = replace(parse, sentences=np.append(parse.tokens[:-1][opens], parse.n_words), extra={})
    lines = [(sentence, "# newpar") for sentence in paragraphs]
    moved_to = new.word_sentence[parse.sentences[parse.comment_sentence]].tolist()
    own = zip(moved_to, parse.comments.strings(), strict=True)
    lines += [x for x in own if comment_key(x[1]) not in (*STANDARD_KEYS, "global.columns")]
    if not np.array_equal(new.sentences, parse.sentences):
        is_cut = (new.head >= 0) & (new.word_sentence[new.head.clip(0)] != new.word_sentence)
        columns = {
            DEPREL: new.columns[DEPREL].replaced(is_cut, BLANK),
            DEPS: Column.repeated(BLANK, new.n_words),
        }
        new = replace(
            new.with_columns(columns),
            head=np.where(is_cut, NO_HEAD, new.head),
            empty_nodes=new.empty_nodes[:0],
            empty_node_place=new.empty_node_place[:0],
        )
    return _with_comments(new, lines)


def named(table: Table, name: str, n_before: int) -> Table:
    """Add any missing `# newdoc`, `# sent_id` and `# text` to a document's next sentences."""
    lines = list(zip(table.comment_sentence.tolist(), table.comments.strings(), strict=True))
    if not n_before and not any(comment_key(line) == "newdoc" for at, line in lines if not at):
        n_global = sum(comment_key(line).startswith("global.") for at, line in lines if not at)
        lines.insert(n_global, (0, f"# newdoc id = {name}"))
    ids = [f"{name}-s{n_before + at + 1}" for at in range(table.n_sentences)]
    for key, values in ("sent_id", ids), ("text", texts_of(table)):
        own = table.comment_values(key)
        lines += [(at, f"# {key} = {x}") for at, x in enumerate(values) if own[at] is None]
    return with_declaration(_with_comments(table, lines), opens_file=not n_before)


def _with_comments(table: Table, lines: Sequence[tuple[int, str]]) -> Table:
    """Return the table with just these comments, each of which comes with its sentence."""
    sentences = np.array([sentence for sentence, _ in lines], dtype=np.int64)
    return table.with_comments(Column.of(line for _, line in lines), sentences)
