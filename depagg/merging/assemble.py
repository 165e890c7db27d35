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
from depagg.conll.parse import DEPS, FEATS, FORM, LEMMA, MISC, ROOT, UPOS, XPOS, Parse
from depagg.conll.spans import Spans, hash_of, numerals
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
