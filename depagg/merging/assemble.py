"""Put merged arcs, columns, MISC and comments together as sentences."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation
from depagg.align.words import Alignment
from depagg.arrays import Floats, sums
from depagg.columns.comments import Comments, merge_comments
from depagg.columns.goeswith import with_goeswith_tags
from depagg.columns.misc import Misc, merge_misc, with_entry
from depagg.conll.column import BLANK, Column
from depagg.conll.entries import STANDARD_KEY
from depagg.conll.parse import DEPS, FEATS, FORM, LEMMA, MISC, ROOT, UPOS, XPOS, Parse
from depagg.conll.spans import Spans, hash_of, numerals
from depagg.conll.table import Table
from depagg.conll.write import Treebank
from depagg.fitted.model import Fitted
from depagg.merging.pipeline import Merged, MergeOptions

WORD_DECIMALS, SENTENCE_DECIMALS = 2, 3
_CHECKED_MARKS = b"Checked=Head", b"Checked=Deprel", b"Checked=Yes"


class Assembled(NamedTuple):
    treebank: Treebank
    misc: Misc
    comments: Comments
    conllu: bool


def assemble(
    merged: Merged, model: Fitted, settings: MergeOptions, block_number: int, rescored: bool
) -> Assembled:
    """Without DEPS or PHEAD. If the result is to be `rescored`, old confidences are left out."""
    panel, segmentation = merged.alignment.panel, merged.alignment.segmentation
    conllu = settings.writes_conllu(panel)
    stale = frozenset({"Confidence", "confidence", "Checked"} if rescored else ())
    misc = merge_misc(merged.alignment, model.token_weights, stale)
    comments = merge_comments(
        panel,
        segmentation,
        misc.no_space_after,
        model.break_weights,
        model.sent_id_fit,
        block_number,
        stale,
    )
    head, first_word = merged.decoded.head, segmentation.sentences[segmentation.word_sentence]
    blank = Spans.repeated(b"_", len(head))
    columns = _with_goeswith(merged) if settings.keep_columns is None else merged.columns
    voted = [columns[column] for column in (FORM, LEMMA, UPOS, XPOS, FEATS)]
    arcs = [numerals(np.where(head == ROOT, 0, head - first_word + 1)), merged.deprels]
    commented = slice(0 if settings.to == "conllx" else None)
    treebank = Treebank(
        [*voted, *arcs, blank, misc.words if conllu else blank],
        segmentation.sentences,
        segmentation.tokens if conllu else np.arange(len(head) + 1),
        segmentation.token_forms,
        _range_features(merged.alignment),
        misc.tokens,
        comments.lines[commented],
        comments.sentence[commented],
        Spans.of([]),
        np.zeros(0, dtype=np.int64),
    )
    return Assembled(treebank, misc, comments, conllu)


def _with_goeswith(merged: Merged) -> dict[int, Spans]:
    alignment, labels = merged.alignment, merged.labels
    if "goeswith" not in labels.relations:
        return merged.columns
    goeswith = labels.relations.index("goeswith")
    parts = np.flatnonzero(merged.decoded.relation == goeswith)
    proposing = labels.relation(alignment.arc[: alignment.panel.n_voters, parts]) == goeswith
    heads = merged.decoded.head[parts]
    return with_goeswith_tags(merged.columns, alignment, parts, heads, proposing)


def sent_ids(
    panel: Panel, segmentation: Segmentation, model: Fitted, block_number: int
) -> list[str]:
    """The IDs that the merged sentences get."""
    spaced, weights = np.zeros(len(segmentation.start), dtype=bool), model.break_weights
    comments = merge_comments(
        panel, segmentation, spaced, weights, model.sent_id_fit, block_number, frozenset()
    )
    return comments.sent_id.strings()


def _range_features(alignment: Alignment) -> Spans:
    """Typo=Yes is the one feature that a range line may have."""
    segmentation = alignment.segmentation
    ranges = np.flatnonzero(segmentation.token_size > 1)
    is_typo = np.zeros(len(segmentation.start), dtype=bool)
    if len(ranges):
        same_token = segmentation.same_token[:, ranges]
        feats = alignment.panel.token_column(FEATS)[same_token.ravel()].hashes.reshape(
            same_token.shape
        )
        is_typo[ranges] = ((same_token >= 0) & (feats == hash_of(b"Typo=Yes"))).any(axis=0)
    return Spans.repeated(b"Typo=Yes", len(is_typo)).only(is_typo)


def sentence_confidence(merged: Merged) -> Floats:
    """(S,) the expected LAS, rounded as it is written, so that a threshold means what it shows."""
    size = np.diff(merged.arcs.sentences)
    mean = sums(merged.arcs.word_sentence, merged.confidence, len(size)) / size
    rounded: Floats = np.round(mean, SENTENCE_DECIMALS)
    return rounded


def decimals(values: Floats, places: int, prefix: str = "") -> Spans:
    steps, which = np.unique(np.rint(values * 10**places).astype(np.int64), return_inverse=True)
    return Spans.of(f"{prefix}{n / 10**places:.{places}f}".encode() for n in steps.tolist())[which]


def with_confidence(treebank: Treebank, merged: Merged, places: int = WORD_DECIMALS) -> Treebank:
    misc = with_entry(treebank.columns[-1], decimals(merged.confidence, places, "Confidence="))
    if held := merged.corrected:
        words = np.flatnonzero(held.has_either)
        marks = Spans.of(_CHECKED_MARKS)[(held.has_head + 2 * held.has_deprel)[words] - 1]
        misc = misc.replaced(words, with_entry(misc[words], marks))
    lines = decimals(sentence_confidence(merged), SENTENCE_DECIMALS, "# confidence = ")
    sentence = np.append(treebank.comment_sentence, np.arange(len(lines)))
    order = np.argsort(sentence, kind="stable")
    return replace(
        treebank,
        columns=[*treebank.columns[:-1], misc],
        comments=Spans.chain([treebank.comments, lines])[order],
        comment_sentence=sentence[order],
    )


def has_second_arcs(panel: Panel) -> bool:
    """Whether any input has DEPS, empty nodes, PHEAD or PDEPREL."""
    return any(
        len(parse.empty_nodes)
        or not all(parse.columns[c].blank.all() for c in _second_columns(parse))
        for parse in panel.parses
    )


def agree_on_second_arcs(merged: Merged, conllu: bool) -> bool:
    """Whether every input has the merged trees, and the same second arcs as the others."""
    parses = merged.alignment.panel.parses[: merged.alignment.panel.n_voters]
    words = merged.alignment.panel.word_bounds
    first = parses[0]
    return all(
        parse.dialect.is_conllu == conllu
        and np.array_equal(parse.head, merged.decoded.head)
        and np.array_equal(parse.sentences, merged.arcs.sentences)
        and np.array_equal(merged.labels.label(np.arange(*words[file : file + 2])), merged.label)
        and parse.empty_nodes.joined() == first.empty_nodes.joined()
        and np.array_equal(parse.empty_node_place, first.empty_node_place)
        and all(
            np.array_equal(parse.columns[column].hashes, first.columns[column].hashes)
            for column in _second_columns(parse)
        )
        for file, parse in enumerate(parses)
    )


def with_second_arcs(treebank: Treebank, parse: Parse) -> Treebank:
    columns = list(treebank.columns)
    for column in _second_columns(parse):
        columns[column - 1] = parse.columns[column]
    nodes, place = parse.empty_nodes, parse.empty_node_place
    return replace(treebank, columns=columns, empty_nodes=nodes, empty_node_place=place)


def _second_columns(parse: Parse) -> tuple[int, ...]:
    return (DEPS,) if parse.dialect.is_conllu else (DEPS, MISC)


def output_table(merged: Merged, model: Fitted, block_number: int, rescored: bool = False) -> Table:
    """Return a merged block as CoNLL-U without DEPS.

    If it is to be `rescored`, the confidences that the inputs have are left out.
    """
    options = MergeOptions(to="conllu", keep_columns=0 if merged.keeps_columns else None)
    old = assemble(merged, model, options, block_number, rescored).treebank
    columns = dict(enumerate(map(Column.of_spans, old.columns), FORM))
    del columns[6]
    multiword = np.flatnonzero(np.diff(old.tokens) > 1)
    ranges = {FORM: old.token_forms, FEATS: old.token_feats, MISC: old.token_misc}
    return Table(
        columns,
        merged.decoded.head,
        old.sentences,
        old.tokens,
        {at: Column.of_spans(column[multiword]) for at, column in ranges.items()},
        Column.of_spans(old.comments),
        old.comment_sentence,
    )


def in_format(table: Table, conllu: bool, keeps_comments: bool) -> Table:
    """Return the table as it is written. CoNLL-X has no range lines, and PDEPREL for MISC."""
    if not conllu:
        table = table.with_columns({MISC: Column.repeated(BLANK, table.n_words)})
        table = replace(table, tokens=np.arange(table.n_words + 1), range_columns={})
    if not keeps_comments:
        none = slice(0)
        table = replace(
            table, comments=table.comments[none], comment_sentence=table.comment_sentence[none]
        )
    return table


def appended(misc: Column, entry: str | Column) -> Column:
    """Return MISC fields with one more entry at the end of each."""
    entries = Column.repeated(entry, len(misc)) if isinstance(entry, str) else entry
    return Column.of_spans(with_entry(misc.spans(), entries.spans()))


def add_confidence(table: Table, merged: Merged, places: int = WORD_DECIMALS) -> Table:
    """Return the table with each word's and sentence's confidence, and marks on checked words."""
    confidence = Column.of_spans(decimals(merged.confidence, places, "Confidence="))
    misc = appended(table.columns[MISC], confidence)
    if held := merged.corrected:
        misc[held.has_either] = appended(
            misc[held.has_either],
            Column.of(x.decode() for x in _CHECKED_MARKS)[
                (held.has_head + 2 * held.has_deprel)[held.has_either] - 1
            ],
        )
    lines = decimals(sentence_confidence(merged), SENTENCE_DECIMALS, "# confidence = ")
    sentence = np.append(table.comment_sentence, np.arange(len(lines)))
    order = np.argsort(sentence, kind="stable")
    return replace(
        table.with_columns({MISC: misc}),
        comments=Column.chain([table.comments, lines])[order],
        comment_sentence=sentence[order],
    )


def add_second_arcs(table: Table, parse: Table) -> Table:
    """Return the table with a parse's DEPS and empty nodes, or its PHEAD and PDEPREL."""
    table = table.with_columns({at: parse.columns[at] for at in _second_columns(parse)})
    return replace(table, empty_nodes=parse.empty_nodes, empty_node_place=parse.empty_node_place)


def sent_ids_of(table: Table) -> Column:
    """Return each sentence's ID, or `_`."""
    ids = [BLANK] * table.n_sentences
    for sentence, line in zip(table.comment_sentence, table.comments.strings(), strict=True):
        before, equals, value = line.partition("=")
        if (key := STANDARD_KEY.match(before)) and key[1] == "sent_id":
            ids[sentence] = (value if equals else line[key.end() :]).strip(" ")
    return Column.of(ids)


def texts_of(table: Table) -> list[str]:
    """Return each sentence as its tokens and their `SpaceAfter` spell it."""
    unspaced = table.token_column(MISC).array(lambda misc: "SpaceAfter=No" in misc.split("|"))
    forms, bounds = table.token_forms.strings(), table.sentence_tokens.tolist()
    unspaced[table.sentence_tokens[1:] - 1] = True
    pieces = [form if no else form + " " for form, no in zip(forms, unspaced, strict=True)]
    return ["".join(pieces[first:stop]) for first, stop in zip(bounds, bounds[1:], strict=False)]


def dropped_comments(alignment: Alignment) -> int:
    """Count the comments on sentences that the merge does not have."""
    panel, segmentation = alignment.panel, alignment.segmentation
    spaced, weights = np.zeros(len(segmentation.start), dtype=bool), np.ones(panel.n_voters)
    stale = frozenset({"confidence"})
    return merge_comments(panel, segmentation, spaced, weights, weights, 0, stale).dropped
