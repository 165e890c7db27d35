"""Between a block and what teaches: the lesson that it gives, the new ratings, and its merge."""

from collections import Counter
from dataclasses import replace

import numpy as np

from depagg.align.panel import Panel
from depagg.annotation.answers import Annotation
from depagg.annotation.overlay import Overlay, same_words
from depagg.arrays import Bools, on_grid
from depagg.conll.column import BLANK, DEPREL, FEATS, LEMMA, TAG_COLUMNS, UPOS, Column
from depagg.learning.analysis import UNREACHABLE, Analysis, Lesson, Truth, lacks_features, table_of
from depagg.learning.choices import with_features
from depagg.learning.gate import evidence_keys
from depagg.merging.changes import Baselines
from depagg.merging.model import Fitted
from depagg.merging.pipeline import Merged, choose, merge_panel, retokenised, score, segmented
from depagg.merging.scored import Scored
from depagg.merging.valid import as_written
from depagg.merging.weighing import usable_share
from depagg.options import Options


def lesson_of(scored: Scored, overlay: Overlay, model: Fitted) -> Lesson:
    """Return a block's annotated sentences on the merge's own words, which a learner will meet."""
    voted, annotation, analysis = overlay.voted, overlay.annotation, scored.analysis(model)
    said = overlay.on_voted()  # `said.word` is each merged word's annotated one, or -1
    columns, known = {DEPREL: said.deprel}, {DEPREL: ~said.deprel.blank}
    in_merge = same_words(overlay.segmentation, voted)[overlay.words]
    for column in LEMMA, UPOS, FEATS:
        cells, teaches = _taught_cells(annotation, column, analysis.columns[column][in_merge])
        known[column] = (said.word >= 0) & teaches[said.word]
        columns[column] = cells[said.word].replaced(~known[column], BLANK)
    head = np.where(said.is_lost, UNREACHABLE, said.head)
    # A word that the person cut otherwise goes with the annotated word before it.
    nearest = np.maximum.accumulate(said.word.clip(0))
    sentence = evidence_keys(overlay)[annotation.table.word_sentence[nearest]]
    truth = Truth(table_of(voted.sentences, columns, head), known, sentence)
    is_annotated = np.bincount(voted.word_sentence, truth.has_any, voted.n_sentences) > 0
    return Lesson(analysis, truth).of_sentences(is_annotated)


def _taught_cells(annotation: Annotation, column: int, merged: Column) -> tuple[Column, Bools]:
    """Return a column of the annotated words, and which of its cells teach.

    Where a person changed single cells of a sentence, the rest teach that the merge was right.
    Else every example would be a mistake.
    """
    is_given, sentence = annotation.given_tags(column, [merged]), annotation.table.word_sentence
    cells, is_single_edit = annotation.table.columns[column], annotation.has_edits
    if column == FEATS:
        # Where the features were not filled in, `_` is no answer, and `Typo=Yes` only adds one.
        is_sparse = lacks_features(cells, sentence, merged) & ~annotation.edited[FEATS]
        is_given &= ~(is_sparse & cells.blank)
        added = np.flatnonzero(is_sparse & is_given)
        pairs = zip(merged[added].strings(), cells[added].strings(), strict=True)
        cells = cells.replaced(added, Column.of(with_features(old, [new]) for old, new in pairs))
        is_single_edit = is_single_edit | is_sparse
    is_single_edit = is_given & (is_single_edit | ~annotation.is_checked)
    was_left = np.isin(sentence, sentence[is_single_edit]) & ~is_given
    return cells.replaced(was_left, merged[was_left]), is_given | was_left


def with_builtin(model: Fitted, sample: Scored) -> Fitted:
    """Return the model with the built-in parser joined to it. The sample has its opinion."""
    from depagg.merging.joining import Joining, expected_accuracy

    assert sample.opinion is not None
    alone = sample.analysis(model)
    joining = Joining.fit(alone, sample.opinion)
    joined = joining.joined(alone, sample.opinion)
    joining = replace(joining, accuracy=expected_accuracy(joined, sample.opinion))
    if sample.joins is not None:
        sample.joins[joining, sample.opinion] = joined
    return _moved(replace(model, builtin=joining), sample, alone, joined)


def with_ratings(model: Fitted, sample: Scored, conllu: bool) -> Fitted:
    """Return the model with each parser's expected accuracy moved by what was learnt."""
    before = sample.analysis(model)
    after = sample.with_learnt(model, conllu, keeps_columns=True).learnt or before
    return _moved(model, sample, before, after)


def _moved(model: Fitted, sample: Scored, before: Analysis, after: Analysis) -> Fitted:
    if not model.has_parsers:
        return model
    if model.trained is None and after is not before:
        # Another method's ratings do not come from the arcs' chances, so no gain can be added.
        accuracy = after.expected_accuracies() * usable_share(sample.candidates)
        return replace(model, accuracy=on_grid(accuracy))
    gain = on_grid(after.expected_accuracies() - before.expected_accuracies())
    outlook = model.outlook and model.outlook.moved(gain)
    return replace(model, accuracy=np.clip(model.accuracy + gain, 0, 1), outlook=outlook)


def merge_taught(
    block: Panel | Scored,
    model: Fitted,
    options: Options,
    annotation: Annotation | None,
    uncorrected: Fitted | None,
) -> tuple[Merged, Baselines]:
    """Merge a block with a learner, corrections or both, and also without them.

    `uncorrected` is the model without corrections, or None if there are none in any block.
    """
    panel = block.alignment.panel if isinstance(block, Scored) else block
    voted, recut = retokenised(panel, model)
    as_voted = block if isinstance(block, Scored) else score(panel, voted, model, options)
    overlay = Overlay(panel, voted, annotation) if annotation else None
    scored = as_voted
    if overlay and overlay.segmentation is not voted:  # a person cut the text otherwise
        scored = score(panel, overlay.segmentation, model, options)
    held = overlay.held() if overlay else None
    merged = _with_tags_on_new_words(choose(scored, model, options, held), model, options)

    tokens = scored.alignment.segmentation
    annotated = set(tokens.start[tokens.word_token[overlay.words]].tolist() if overlay else ())
    token_changes = Counter(change for at, change in recut.items() if at not in annotated)
    untaught = None
    if model.learner and (model.has_parsers or model.builtin):
        plain = replace(model, learner=None, taught_faults=model.taught_faults and ())
        untaught_block = panel if model.learner.tokenisation else as_voted
        untaught = as_written(merge_panel(untaught_block, plain, options), plain, options)
    is_unaffected = uncorrected is model and not overlay  # no correction is here, or was learnt
    if uncorrected is None or is_unaffected:
        return merged, Baselines(untaught, token_changes)
    before = choose(as_voted, uncorrected, options)
    if overlay:
        columns = _with_given_tags(merged, before, scored.columns, overlay)
        merged = replace(merged, columns=columns, overlay=overlay)
    return merged, Baselines(untaught, token_changes, as_written(before, uncorrected, options))


def _with_tags_on_new_words(merged: Merged, model: Fitted, options: Options) -> Merged:
    """Give each untagged word that no parser has the tag of the voted token that it is in."""
    tags, alignment = merged.columns[UPOS], merged.alignment
    words = np.flatnonzero((alignment.same < 0).all(axis=0) & tags.blank)
    if not len(words) or alignment.panel.column(UPOS).blank.all():
        return merged
    unlearnt, new = replace(model, learner=None, builtin=None), alignment.segmentation
    old = segmented(alignment.panel, unlearnt)
    old_tags = score(alignment.panel, old, unlearnt, options).columns[UPOS]
    token = np.searchsorted(old.start, new.start[new.word_token[words]], "right") - 1
    tags = tags.replaced(words, old_tags[old.tokens[token]])
    return replace(merged, columns=merged.columns | {UPOS: tags})


def _with_given_tags(
    merged: Merged, before: Merged, voted: dict[int, Column], overlay: Overlay
) -> dict[int, Column]:
    """Return the merged columns with a person's lemmas and tags.

    The person may have started from the `voted` columns, or from the merge `before` corrections.
    """
    annotation, columns = overlay.annotation, dict(merged.columns)
    in_before = same_words(overlay.segmentation, overlay.voted)[overlay.words]
    for column in TAG_COLUMNS:
        merges = voted[column][overlay.words], before.columns[column][in_before]
        is_given = annotation.given_tags(column, merges)
        given = annotation.table.columns[column][is_given]
        columns[column] = columns[column].replaced(overlay.words[is_given], given)
    return columns
