"""Which merged tokens have no space after them."""

import numpy as np

from depagg.align.panel import Panel
from depagg.align.words import Alignment
from depagg.arrays import Bools, Floats, Ints, lookup


def voted_spacing(
    same_token: Ints, unspaced: Bools, writes_spacing: Bools, weights: Floats
) -> Bools:
    """(T,) where SpaceAfter=No wins or ties. `unspaced` marks the panel tokens that have it."""
    margin = np.zeros(same_token.shape[1])
    is_proposed = np.zeros(len(margin), dtype=bool)
    for same, weight in zip(same_token[writes_spacing], weights[writes_spacing], strict=True):
        proposes = np.append(unspaced, False)[same]
        margin += weight * (2 * proposes - (same >= 0))
        is_proposed |= proposes
    return is_proposed & (margin >= 0)


def ends_paragraph(alignment: Alignment, unspaced: Bools) -> Bools:
    """(T,) the tokens that some file follows with a space and a new paragraph or document.

    SpaceAfter=No is invalid there.
    """
    panel, segmentation = alignment.panel, alignment.segmentation
    comments = panel.comments
    marks = comments.with_key("newdoc", "newpar")
    if panel.has_given:
        marks &= comments.entries.file == panel.n_voters
    after = lookup(segmentation.start, comments.start[marks])
    token, file = after[after > 0] - 1, comments.entries.file[marks][after > 0]
    ends = np.zeros(len(segmentation.end), dtype=bool)
    for each, parse in enumerate(panel.parses if len(ends) else ()):
        if parse.precedes_paragraph and (not panel.has_given or each == panel.n_voters):
            token, file = np.append(token, len(ends) - 1), np.append(file, each)
    same = segmentation.same_token[file, token]
    ends[token[(same < 0) | ~unspaced[same]]] = True
    return ends


def inferred_spacing(
    alignment: Alignment, unspaced: Bools, writes_spacing: Bools, weights: Floats
) -> Ints:
    """(T,) 1 for a token that no file with SpaceAfter has, if their tokens show no space there."""
    panel, segmentation = alignment.panel, alignment.segmentation
    unknown = np.flatnonzero(~(segmentation.same_token[writes_spacing] >= 0).any(axis=0))
    margin = np.zeros(len(segmentation.end))
    for file in np.flatnonzero(writes_spacing).tolist() if len(unknown) else ():
        votes = _votes_on_spacing(panel, file, unspaced, segmentation.end[unknown])
        margin[unknown] += weights[file] * votes
    return (margin > 0).astype(np.int64)


def _votes_on_spacing(panel: Panel, file: int, unspaced: Bools, end: Ints) -> Ints:
    """1 where a file has no space at these places, -1 where it has one, 0 where it is silent."""
    tokens = np.arange(*panel.token_bounds[file : file + 2])
    tokens = tokens[panel.exact[tokens]]
    if not len(tokens):
        return np.zeros_like(end)
    token = tokens[np.minimum(np.searchsorted(panel.end[tokens], end), len(tokens) - 1)]
    covers = (panel.start[token] < end) & (end <= panel.end[token])
    return np.where(covers, np.where((end < panel.end[token]) | unspaced[token], 1, -1), 0)


def spacing_in_given_text(alignment: Alignment) -> Ints:
    """(T,) 1 where the given file's `# text` has no space after a token, -1 where it has one.

    It is 0 at the end of a sentence, and where the text does not spell out the tokens.
    """
    panel, segmentation = alignment.panel, alignment.segmentation
    comments, bounds = panel.comments, segmentation.sentence_tokens.tolist()
    lines = comments.with_key("text") & (comments.entries.file == panel.n_voters)
    sentences = lookup(segmentation.start[bounds[:-1]], comments.start[lines]).tolist()
    forms = segmentation.token_forms.strings() if sentences else []
    spacing = np.zeros(len(segmentation.end), dtype=np.int64)
    for sentence, text in zip(sentences, comments.value[lines].strings(), strict=True):
        first, stop = bounds[sentence], bounds[sentence + 1]
        if sentence >= 0 and (found := spacing_in(text.strip(), forms[first:stop])):
            spacing[first : stop - 1] = found[:-1]
    return spacing


def spacing_in(text: str, forms: list[str]) -> list[int] | None:
    spacing, at = [], 0
    for form in forms:
        if not text.startswith(form, at):
            return None
        at = end = at + len(form)
        while text[at : at + 1].isspace():
            at += 1
        spacing.append(1 if at == end else -1)
    return spacing
