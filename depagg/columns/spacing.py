"""What settles SpaceAfter besides the vote on MISC."""

import numpy as np

from depagg.align.panel import Panel
from depagg.align.words import Alignment
from depagg.arrays import Bools, Floats, Ints, lookup


def ends_paragraph(alignment: Alignment, unspaced: Bools) -> Bools:
    """(T,) the tokens that some file follows with a space and a new paragraph or document.

    SpaceAfter=No is invalid there. `unspaced` marks the panel tokens that have it.
    """
    panel, segmentation = alignment.panel, alignment.segmentation
    comments = panel.comments
    marks = comments.with_key("newdoc", "newpar")
    if panel.has_given:
        marks &= comments.entries.file == panel.n_voters
    after = lookup(segmentation.start, comments.start[marks])
    token, file = after[after > 0] - 1, comments.entries.file[marks][after > 0]
    same = segmentation.same_token[file, token]
    ends = np.zeros(len(segmentation.end), dtype=bool)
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
        if sentence >= 0 and (found := _spacing_in(text.strip(), forms[first:stop])):
            spacing[first : stop - 1] = found[:-1]
    return spacing


def _spacing_in(text: str, forms: list[str]) -> list[int] | None:
    spacing, at = [], 0
    for form in forms:
        if not text.startswith(form, at):
            return None
        at = end = at + len(form)
        while text[at : at + 1].isspace():
            at += 1
        spacing.append(1 if at == end else -1)
    return spacing
