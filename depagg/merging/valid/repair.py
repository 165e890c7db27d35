"""From a merged block to the likeliest analysis that breaks no universal rule."""

from dataclasses import replace

import numpy as np

from depagg.aggregators.plurality import chosen, plurality
from depagg.arrays import Bools, Floats, Ints
from depagg.columns.tags import VOTED_COLUMNS
from depagg.conll.parse import FEATS, FORM, LEMMA, MISC, NO_HEAD, ROOT, UPOS, XPOS
from depagg.conll.spans import Spans
from depagg.fitted.model import Fitted
from depagg.merging.pipeline import Merged
from depagg.merging.valid import drafts as cells
from depagg.merging.valid.chances import TYPICAL_TAG, Chances
from depagg.merging.valid.drafts import Drafts
from depagg.merging.valid.given import Given
from depagg.merging.valid.search import mended
from depagg.merging.valid.spelling import (
    modern_label,
    modern_tag,
    plain_cells,
    respelt,
    sorted_features,
    valid_features,
    with_feature,
)
from depagg.ud.rules import Analysis, analysis_of, find_faults
from depagg.ud.rules.analysis import (
    HAS_FEATS,
    HAS_LEMMA,
    LACKS_TYPO,
    NEGATIVE,
    OUTER,
    POSSESSIVE,
    RELATION_NAMES,
    TAG,
    TAG_NAMES,
    encode_feats,
    encode_tags,
)

_TAG_SPELLINGS = Spans.of(name.encode() for name in TAG_NAMES)


def analysis_of_merge(merged: Merged, misc: Spans) -> Analysis:
    columns = merged.columns | {MISC: misc}
    head = merged.decoded.head
    return analysis_of(merged.arcs.sentences, head, merged.spellings, merged.label, columns)


def repaired(merged: Merged, misc: Spans, given: Given, model: Fitted) -> Merged:
    """Choose again wherever a rule is broken. What is `given` stays."""
    merged = _respelt(merged, given)
    analysis = analysis_of_merge(merged, misc)
    if (untagged := (analysis.tag == TAG["_"]) & ~given.columns[UPOS]).any():
        words = np.flatnonzero(untagged)
        tags = _TAG_SPELLINGS[_tags_for(words, merged, analysis, model)]
        merged = _with_cells(merged, UPOS, words, tags)
        analysis = analysis_of_merge(merged, misc)

    # What `goeswith` asks of lemmas and features is done afterwards, and so is no fault here.
    free = ~given.columns[FEATS] * (HAS_FEATS | LACKS_TYPO) | ~given.columns[LEMMA] * HAS_LEMMA
    analysis = replace(analysis, traits=analysis.traits & ~free)
    if len(faulty := find_faults(analysis).word):
        fixed = cells.HEAD_FIXED * given.head | cells.LABEL_FIXED * given.label
        fixed |= cells.TAG_FIXED * given.columns[UPOS] | cells.FEATS_FIXED * given.columns[FEATS]
        start = Drafts.of(analysis, fixed).copies(np.unique(merged.arcs.word_sentence[faulty]))
        chances = Chances(merged, analysis, faulty, _weights(model, UPOS))
        rows = mended(start, chances, merged.columns[FORM]).rows
        differs = rows != start.rows
        moved = differs[:, [cells.STEP, cells.RELATION_OF, cells.TRAITS]].any(axis=1)
        merged = _with_arcs(merged, rows[moved], start.rows[moved], chances, model)
        retagged = differs[:, [cells.TAG_OF, cells.EXTERNAL_TAG]].any(axis=1)
        merged = _with_tags(merged, rows[retagged], chances, given, model)
    return _with_goeswith_marks(merged, given)


def _weights(model: Fitted, column: int) -> Floats:
    weights: Floats = model.column_weights[VOTED_COLUMNS.index(column)]
    return weights


def _with_cells(merged: Merged, column: int, words: Ints, values: Spans) -> Merged:
    columns = merged.columns | {column: merged.columns[column].replaced(words, values)}
    return replace(merged, columns=columns)


def _respelt(merged: Merged, given: Given) -> Merged:
    """Labels and tags as UD writes them. Given features are sorted, and no more."""
    old, tagged, featured = (
        merged.columns,
        *(np.flatnonzero(given.columns[c]) for c in (UPOS, FEATS)),
    )
    columns = old | {
        LEMMA: plain_cells(old[LEMMA]),
        UPOS: respelt(old[UPOS], modern_tag).replaced(tagged, old[UPOS][tagged]),
        XPOS: plain_cells(old[XPOS], "_"),
        FEATS: respelt(old[FEATS], valid_features).replaced(
            featured, respelt(old[FEATS][featured], sorted_features)
        ),
    }
    spellings = list(dict.fromkeys([*merged.spellings, *map(modern_label, merged.spellings)]))
    place = {spelling: at for at, spelling in enumerate(spellings)}
    modern = np.array([place[modern_label(spelling)] for spelling in merged.spellings])
    label = np.where(given.label, merged.label, modern[merged.label])
    return replace(merged, columns=columns, spellings=spellings, label=label)


def _tags_for(words: Ints, merged: Merged, analysis: Analysis, model: Fitted) -> Ints:
    """For words without a universal tag: the best that a parser has, or what the relation needs."""
    votes = Chances(merged, analysis, words, _weights(model, UPOS)).tag_votes(words)
    return np.where(votes.any(axis=1), votes.argmax(axis=1), TYPICAL_TAG[analysis.relation[words]])


def _with_arcs(merged: Merged, rows: Ints, old: Ints, chances: Chances, model: Fitted) -> Merged:
    words, step, code = (rows[:, cell] for cell in (cells.WORD, cells.STEP, cells.RELATION_OF))
    arcs, decoded = merged.arcs, merged.decoded
    head, relation, candidate = (
        x.copy() for x in (decoded.head, decoded.relation, decoded.candidate)
    )
    head[words] = np.where(step == 0, ROOT, words + step)
    place = {name: at for at, name in enumerate(arcs.relations)}
    relation[words] = [place.get(RELATION_NAMES[each], place["dep"]) for each in code.tolist()]

    wanted = np.full(arcs.n_words, -1)
    wanted[words], candidate[words] = code, -1
    own = np.flatnonzero(wanted[arcs.votes.item] == chances.relation_codes[arcs.candidate_relation])
    own = own[arcs.candidate_head[own] == head[arcs.votes.item[own]]]
    candidate[arcs.votes.item[own]] = own

    written = _labels(merged, words, head[words], code, model)
    place = {spelling: at for at, spelling in enumerate(merged.spellings)}
    label, confidence = merged.label.copy(), merged.confidence.copy()
    for row, before, spelling in zip(rows.tolist(), old.tolist(), written, strict=True):
        if row[cells.TRAITS] & ~before[cells.TRAITS] & OUTER:
            spelling = f"{RELATION_NAMES[row[cells.RELATION_OF]]}:outer"
        elif row[cells.RELATION_OF] == before[cells.RELATION_OF]:
            continue
        label[row[cells.WORD]] = place.setdefault(spelling, len(place))
    confidence[words] = _confidence(confidence[words], rows[:, cells.ARC_COST])
    decoded = replace(decoded, head=head, relation=relation, candidate=candidate)
    return replace(merged, decoded=decoded, label=label, spellings=[*place], confidence=confidence)


def _confidence(old: Floats, cost: Ints) -> Floats:
    """The new arcs' own chances, raised since an arc in a fault is right about half as often."""
    rest = 1 - old / 2
    return np.where(cost > 0, np.minimum(old * np.exp(-cost / 1000) / rest, rest), old)


def _labels(merged: Merged, words: Ints, head: Ints, code: Ints, model: Fitted) -> list[str]:
    """The labels of new arcs, with the subtypes of the parsers that have their relations."""
    alignment, labels = merged.alignment, merged.labels
    names = [RELATION_NAMES[each] for each in code.tolist()]
    place = {name: at for at, name in enumerate(labels.relations)}
    known = np.flatnonzero([name in place for name in names])
    relation = np.array([place[names[at]] for at in known], dtype=np.int64)
    voters = slice(alignment.panel.n_voters)
    source, heads = (each[voters, words[known]] for each in (alignment.arc, alignment.head))
    same_relation = (heads != NO_HEAD) & (labels.relation(source) == relation)
    same_arc, weights = same_relation & (heads == head[known]), model.scorer.subtype_weights
    voted = labels.with_subtypes(relation, source, same_arc, same_relation, weights)
    # Annotation may have replaced a parser's subtype throughout.
    taught = {merged.spellings[each] for each in np.unique(merged.label)} if model.learner else None
    for at, label in zip(known.tolist(), voted.tolist(), strict=True):
        if taught is None or labels.labels[label] in taught:
            names[at] = modern_label(labels.labels[label])
    return names


def _with_tags(merged: Merged, rows: Ints, chances: Chances, given: Given, model: Fitted) -> Merged:
    """A new tag brings the features that were voted with it, unless the rules would notice."""
    words, tag, external = (
        rows[:, cell] for cell in (cells.WORD, cells.TAG_OF, cells.EXTERNAL_TAG)
    )
    alignment, feats = merged.alignment, merged.columns[FEATS][words]
    same = alignment.same[: alignment.panel.n_voters, words]
    offered = alignment.panel.column(FEATS)[same.ravel()].only(same.ravel() >= 0)
    offered = respelt(offered, valid_features)
    traits = encode_feats(offered, same.ravel())[1].reshape(same.shape)
    voting: Bools = (chances.voted_tags(words) == tag) & ~given.columns[FEATS][words]
    voting &= (traits ^ rows[:, cells.TRAITS]) & (NEGATIVE | POSSESSIVE) == 0
    voting &= (traits & HAS_FEATS > 0) & (tag != encode_tags(merged.columns[UPOS][words]))
    voter = plurality(offered.hashes.reshape(same.shape), voting, _weights(model, FEATS))
    source = chosen(np.arange(same.size).reshape(same.shape), voter)
    feats = feats.replaced(np.flatnonzero(voter >= 0), offered[source[voter >= 0]])
    written = (
        with_feature(field, "ExtPos", TAG_NAMES[extpos] if extpos != own else None)
        for field, own, extpos in zip(feats.strings(), tag.tolist(), external.tolist(), strict=True)
    )
    merged = _with_cells(merged, FEATS, words, Spans.of(field.encode() for field in written))
    return _with_cells(merged, UPOS, words, _TAG_SPELLINGS[tag])


def _with_goeswith_marks(merged: Merged, given: Given) -> Merged:
    """A word typed with a space has Typo=Yes on its first part, and nothing on the others."""
    is_part = np.array([x.partition(":")[0] == "goeswith" for x in merged.spellings])[merged.label]
    parts = np.flatnonzero(is_part & (merged.decoded.head >= 0))
    for column in LEMMA, FEATS:
        free = parts[~given.columns[column][parts]]
        merged = _with_cells(merged, column, free, Spans.repeated(b"_", len(free)))
    first = np.unique(merged.decoded.head[parts])
    first = first[~given.columns[FEATS][first]]
    marked = respelt(merged.columns[FEATS][first], lambda x: with_feature(x, "Typo", "Yes"))
    return _with_cells(merged, FEATS, first, marked)
