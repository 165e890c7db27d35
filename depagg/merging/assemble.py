"""Put a block's merged arcs, columns, MISC and comments together in a Table."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation
from depagg.align.sentences import sentence_ids
from depagg.annotation.layering import with_own_lines
from depagg.annotation.overlay import Overlay
from depagg.arrays import Floats, Ints, numbered, sums
from depagg.conll.column import BLANK, DEPREL, DEPS, FEATS, FORM, LEMMA, MISC, Column
from depagg.conll.comments import values_by_sentence
from depagg.conll.table import Table
from depagg.merging.comments import merge_comments, sent_id_lines, with_ids_free
from depagg.merging.misc import merge_misc, misc_is_voted
from depagg.merging.model import Fitted
from depagg.merging.pipeline import Merged

WORD_DECIMALS, SENTENCE_DECIMALS = 2, 3
_CONFIDENCE_KEYS = ("Confidence", "confidence", "Checked")


def output_table(merged: Merged, model: Fitted, block_number: int, rescored: bool = False) -> Table:
    """Return a merged block as CoNLL-U without DEPS.

    If it is to be `rescored`, the confidences that the inputs have are left out.
    """
    panel, segmentation = merged.alignment.panel, merged.alignment.segmentation
    stale = _CONFIDENCE_KEYS if rescored else ()
    misc = merge_misc(merged.alignment, model.token_weights, stale)
    id_lines = sent_id_lines(panel, segmentation, model.sent_id_fit, block_number)
    comments, comment_sentence = merge_comments(
        panel, segmentation, misc.no_space_after, model.break_weights, id_lines, stale
    )
    no_deps = Column.repeated(BLANK, segmentation.n_words)
    multiword = np.flatnonzero(segmentation.token_size > 1)
    return Table(
        columns=merged.columns | {DEPREL: merged.deprels, DEPS: no_deps, MISC: misc.words},
        head=merged.decoded.head,
        sentences=segmentation.sentences,
        tokens=segmentation.tokens,
        range_columns={
            FORM: segmentation.token_forms[multiword],
            FEATS: _range_features(panel, segmentation.same_token[:, multiword]),
            MISC: misc.tokens[multiword],
        },
        comments=comments,
        comment_sentence=comment_sentence,
    )


def with_corrections(table: Table, merged: Merged, own_ids: Collection[str]) -> Table:
    """Return a block's output with the spelling, comments and MISC of the corrected sentences.

    `own_ids` are the IDs that people have given to sentences anywhere in the file.
    """
    if not (overlay := merged.overlay):
        return with_ids_free(table, own_ids)
    annotation, sentences = overlay.annotation, overlay.sentences
    own = annotation.own.keeping_ids(sent_ids_of(table)[sentences].strings(), own_ids)
    table = with_ids_free(table, {*own_ids, *filter(None, own.sent_ids)})
    table = _with_bare_parts(table, overlay)
    is_voted = misc_is_voted(merged.alignment.panel)
    return with_own_lines(table, sentences, replace(annotation, own=own), overlay.chars, is_voted)


def _with_bare_parts(table: Table, overlay: Overlay) -> Table:
    """Let `_` stand as the lemma and features of a checked `goeswith` word, which has none."""
    given = overlay.annotation.table.columns
    is_part = given[DEPREL].is_in("goeswith")
    columns = {
        at: table.columns[at].replaced(overlay.words[is_part & given[at].blank], BLANK)
        for at in (LEMMA, FEATS)
    }
    return table.with_columns(columns)


def _range_features(panel: Panel, same_token: Ints) -> Column:
    """Return Typo=Yes, the one feature that a range line may have, where any file has it."""
    is_typo = np.zeros(same_token.shape[1], dtype=bool)  # `same_token` is (files, range lines)
    if len(is_typo):
        has_it = panel.token_column(FEATS)[same_token].is_in("Typo=Yes")
        is_typo |= (has_it & (same_token >= 0)).any(axis=0)
    return Column.of([BLANK, "Typo=Yes"])[is_typo.astype(np.int64)]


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


def sent_ids_of(table: Table) -> Column:
    """Return each sentence's ID, or `_`."""
    return Column.of(sentence_ids(table))


def sent_ids(
    panel: Panel, segmentation: Segmentation, model: Fitted, block_number: int
) -> list[str]:
    """Return the IDs that the sentences will get, before their words are merged."""
    id_lines = sent_id_lines(panel, segmentation, model.sent_id_fit, block_number)
    no_space_after = np.zeros(len(segmentation.start), dtype=bool)  # it only affects `# text`
    lines, sentence = merge_comments(
        panel, segmentation, no_space_after, model.break_weights, id_lines, without=()
    )
    ids = values_by_sentence("sent_id", lines, sentence, segmentation.n_sentences)
    return [each or "" for each in ids]


def sentence_confidence(merged: Merged) -> Floats:
    """(S,) the expected LAS, rounded as it is written, so that a threshold means what it shows."""
    size = np.diff(merged.arcs.sentences)
    mean = sums(merged.arcs.word_sentence, merged.confidence, len(size)) / size
    rounded: Floats = np.round(mean, SENTENCE_DECIMALS)
    return rounded


def decimals(values: Floats, places: int, prefix: str = "") -> Column:
    """Return numbers spelt out to so many places."""
    steps = np.rint(values * 10**places).astype(np.int64)
    example, which = numbered(steps)
    return Column.of(f"{prefix}{n / 10**places:.{places}f}" for n in steps[example].tolist())[which]


def appended(misc: Column, entry: str | Column) -> Column:
    """Return MISC fields with one more entry at the end of each."""
    entries = Column.repeated(entry, len(misc)) if isinstance(entry, str) else entry
    pair_code = misc.codes * len(entries.vocabulary) + entries.codes
    example, which = numbered(pair_code)  # so that each different pair is joined once
    pairs = zip(misc[example].strings(), entries[example].strings(), strict=True)
    return Column.of(new if old == BLANK else f"{old}|{new}" for old, new in pairs)[which]


def add_confidence(table: Table, merged: Merged, places: int = WORD_DECIMALS) -> Table:
    """Return the table with each word's and sentence's confidence, and marks on checked words."""
    misc = appended(table.columns[MISC], decimals(merged.confidence, places, "Confidence="))
    if held := merged.corrected:
        for mark, words in (
            ("Checked=Head", held.has_head & ~held.has_deprel),
            ("Checked=Deprel", held.has_deprel & ~held.has_head),
            ("Checked=Yes", held.has_head & held.has_deprel),
        ):
            misc[words] = appended(misc[words], mark)
    lines = decimals(sentence_confidence(merged), SENTENCE_DECIMALS, "# confidence = ")
    sentence = np.append(table.comment_sentence, np.arange(len(lines)))
    comments = Column.chain([table.comments, lines])
    return table.with_columns({MISC: misc}).with_comments(comments, sentence)
