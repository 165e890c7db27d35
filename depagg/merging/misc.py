"""Merge MISC key by key, and tell which tokens have no space after them."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.words import Alignment
from depagg.annotation.marks import MARK_KEYS, without_marks
from depagg.arrays import Bools, Floats, Ints, lookup, take_or
from depagg.conll.column import BLANK, MISC, Column
from depagg.conll.comments import comment_value
from depagg.conll.spacing import NO_SPACE, is_unspaced, no_space_in

_SPACE_KEY = "SpaceAfter"

_VALUE = re.compile(r"=[^|\n]*")


class Ballot(NamedTuple):
    """The keys of one file's entries on a token or a sentence."""

    weight: float
    keys: Sequence[str]
    usual_keys: Collection[str]  # leaving one of these out is a vote against it


def vote_keys(ballots: Sequence[Ballot]) -> list[tuple[str, dict[int, int]]]:
    """Return the keys that are kept, each with {ballot: place} for the ballots that have it.

    A key beats its absence on a tie, and goes where the ballots put it last. Its second use on
    a ballot is voted on apart from its first.
    """
    places: defaultdict[tuple[str, int], dict[int, int]] = defaultdict(dict)
    for number, ballot in enumerate(ballots):
        uses: dict[str, int] = {}
        for place, key in enumerate(ballot.keys):
            uses[key] = uses.get(key, 0) + 1
            places[key, uses[key]][number] = place
    kept = []
    for (key, _), on_ballots in sorted(places.items(), key=lambda x: (max(x[1].values()), x[0])):
        margin = 0.0
        for number, ballot in enumerate(ballots):
            if number in on_ballots:
                margin += ballot.weight
            elif key in ballot.usual_keys:
                margin -= ballot.weight
        if margin >= 0:
            kept.append((key, on_ballots))
    return kept


def heaviest(texts: Sequence[str], weights: Sequence[float]) -> str:
    """Return the text with most weight; on a tie, the first in the alphabet."""
    support = dict.fromkeys(sorted(texts), 0.0)
    for text, weight in zip(texts, weights, strict=True):
        support[text] += weight
    return max(support, key=support.__getitem__)


class MergedMisc(NamedTuple):
    tokens: Column  # (T,) for range lines
    words: Column  # (N,)
    no_space_after: Bools  # (T,)


def merge_misc(alignment: Alignment, weights: Floats, without: Collection[str]) -> MergedMisc:
    """Return the merged MISC. Each key not in `without` is voted on by the files that use it."""
    panel, segmentation = alignment.panel, alignment.segmentation
    weights = np.append(weights, 1.0) if panel.has_given else weights  # the given file's is last
    files = _voting_files(panel)
    keys = [panel.parses[file].facts.misc_keys for file in files]
    vote = _MiscVote(weights[files].tolist(), keys, without)

    fields = panel.token_column(MISC)
    unspaced = is_unspaced(fields)
    if len(files) < len(panel.parses):
        unspaced &= np.isin(panel.token_file, files)
    spacers = [file for file, used in zip(files, keys, strict=True) if _SPACE_KEY in used]
    no_space_after = _no_space_after(alignment, unspaced, spacers, weights)
    tokens = vote.merged(fields, segmentation.same_token[files], no_space_after)

    words = tokens[segmentation.word_token]
    # The words inside a multiword token have MISC of their own, and never SpaceAfter=No.
    inner = np.flatnonzero((segmentation.token_size > 1)[segmentation.word_token])
    if len(inner):
        same, never = alignment.same[:, inner][files], np.zeros(len(inner), dtype=bool)
        words[inner] = vote.merged(panel.column(MISC), same, never)
    if not misc_is_voted(panel) and keys[0] & MARK_KEYS:  # A merge made the given file.
        words = words.map(without_marks)
    return MergedMisc(tokens, words, no_space_after)


def misc_is_voted(panel: Panel) -> bool:
    """Whether MISC comes from the parsers, and not from the file that gives the segmentation."""
    last = panel.parses[-1]
    return not (panel.has_given and last.dialect.is_conllu and MISC in last.facts.filled)


def _voting_files(panel: Panel) -> list[int]:
    if not misc_is_voted(panel):
        return [panel.n_voters]
    return [file for file, parse in enumerate(panel.voters) if parse.dialect.is_conllu]


class _MiscVote(NamedTuple):
    weights: Sequence[float]  # of F files
    keys: Sequence[frozenset[str]]  # that each uses
    without: Collection[str]

    def merged(self, fields: Column, same: Ints, no_space: Bools) -> Column:
        """Return n merged fields, of which those marked `no_space` have SpaceAfter=No.

        `same` (F, n) is each file's place in `fields`, or -1.
        """
        merged = Column.of([BLANK, NO_SPACE])[no_space.astype(np.int64)]
        # Most tokens have nothing in any file but perhaps SpaceAfter=No.
        has_more = take_or(~fields.is_in(BLANK, NO_SPACE), same, False)
        rich = np.flatnonzero(has_more.any(axis=0))
        if not len(rich):
            return merged
        codes = np.where(same[:, rich] >= 0, fields.codes[same[:, rich]], -1)
        offers = np.append(fields.vocabulary.strings, "")[codes].tolist()  # "" where missing

        # Values such as offsets differ on every token, but the keys are the same on very many.
        # A field's *shape* is the field without its values, such as `Start=|End=`.
        shapes = [_VALUE.sub("=", "\n".join(own)).split("\n") for own in offers]
        alike = defaultdict(list)
        for token, shape in enumerate(zip(no_space[rich].tolist(), *shapes, strict=True)):
            alike[shape].append(token)
        voted = np.empty(len(rich), dtype=object)
        for (has_no_space, *own_shapes), tokens in alike.items():
            own_offers = [[own[token] for token in tokens] for own in offers]
            voted[tokens] = self._voted(own_shapes, own_offers, has_no_space)
        return merged.replaced(rich, Column.of(voted.tolist()))

    def _voted(self, shapes: Sequence[str], offers: list[list[str]], no_space: bool) -> list[str]:
        """Merge `offers[file][token]`, where all the fields of a file have that file's shape."""
        ballots, entries = [], []  # entries[ballot][place] has a text for each token
        for file, (shape, fields) in enumerate(zip(shapes, offers, strict=True)):
            if shape:  # else the file lacks these tokens
                keys = [entry.removesuffix("=") for entry in shape.split("|")]
                ballots.append(Ballot(self.weights[file], keys, self.keys[file]))
                texts = "|".join(fields).split("|")
                entries.append([texts[place :: len(keys)] for place in range(len(keys))])

        won = []  # for each kept key, its entry on each token
        spacing = [NO_SPACE if no_space else ""] * len(offers[0])
        for key, places in vote_keys(ballots):
            if key in ("", BLANK) or key in self.without:
                continue
            offered = [entries[ballot][place] for ballot, place in places.items()]
            texts = offered[0]
            if any(other != texts for other in offered):
                weights = [ballots[ballot].weight for ballot in places]
                texts = [heaviest(each, weights) for each in zip(*offered, strict=True)]
            if key == _SPACE_KEY:  # `no_space` has settled it, and the vote only places it
                texts = spacing if no_space else ["" if x == NO_SPACE else x for x in texts]
            won.append(texts)
        if spacing not in won:
            won.append(spacing)
        return ["|".join(filter(None, texts)) for texts in zip(*won, strict=True)]


def _no_space_after(
    alignment: Alignment, unspaced: Bools, spacers: list[int], weights: Floats
) -> Bools:
    """(T,) mark the merged tokens that get SpaceAfter=No.

    `unspaced` marks the panel tokens that have it, and `spacers` are the files that ever write it.
    """
    panel, segmentation = alignment.panel, alignment.segmentation
    same = segmentation.same_token[spacers]
    has_token, says_no = same >= 0, take_or(unspaced, same, False)
    wins = 2 * (weights[spacers] @ says_no) >= weights[spacers] @ has_token
    no_space: Bools = wins & says_no.any(axis=0)

    # Where none of those files has the token, their own tokens may still show the spacing.
    if len(unknown := np.flatnonzero(~has_token.any(axis=0))):
        end = segmentation.end[unknown]
        votes = (weights[file] * _spacing_at(panel, file, unspaced, end) for file in spacers)
        no_space[unknown] = sum(votes) > 0
    if panel.has_given and panel.n_voters not in spacers:
        _follow_given_text(no_space, alignment)
    no_space[_paragraph_ends(alignment, unspaced)] = False
    return no_space


def _spacing_at(panel: Panel, file: int, unspaced: Bools, end: Ints) -> Ints:
    """1 where a file has no space at these places, -1 where it has one, 0 where it is silent."""
    tokens = np.arange(*panel.token_bounds[file : file + 2])
    tokens = tokens[panel.exact[tokens]]
    if not len(tokens):
        return np.zeros_like(end)
    token = tokens[np.minimum(np.searchsorted(panel.end[tokens], end), len(tokens) - 1)]
    covers = (panel.start[token] < end) & (end <= panel.end[token])
    return np.where(covers, np.where((end < panel.end[token]) | unspaced[token], 1, -1), 0)


def _follow_given_text(no_space: Bools, alignment: Alignment) -> None:
    """Set the spacing inside each sentence, in place, by the `# text` of the given file."""
    panel, segmentation = alignment.panel, alignment.segmentation
    comments, bounds = panel.comments, segmentation.sentence_tokens.tolist()
    lines = comments.with_key("text") & (comments.file == panel.n_voters)
    sentences = lookup(segmentation.start[bounds[:-1]], comments.start[lines]).tolist()
    forms = segmentation.token_forms.strings() if sentences else []
    texts = map(comment_value, comments.line[lines].strings())
    for sentence, text in zip(sentences, texts, strict=True):
        first, stop = bounds[sentence], bounds[sentence + 1]
        if sentence >= 0 and (found := no_space_in(text.strip(), forms[first:stop])):
            no_space[first : stop - 1] = found[:-1]


def _paragraph_ends(alignment: Alignment, unspaced: Bools) -> list[int]:
    """Return the tokens that some file follows with a space and a new paragraph or document.

    SpaceAfter=No is invalid there.
    """
    panel, segmentation = alignment.panel, alignment.segmentation
    comments = panel.comments
    is_mark, ends = comments.with_key("newdoc", "newpar"), []
    for file in [panel.n_voters] if panel.has_given else range(panel.n_voters):
        starts = lookup(segmentation.start, comments.start[is_mark & (comments.file == file)])
        if panel.parses[file].precedes_paragraph:  # the next block starts one
            starts = np.append(starts, len(segmentation.start))
        token = starts[starts > 0] - 1
        same = segmentation.same_token[file, token]
        ends += token[(same < 0) | ~unspaced[same]].tolist()
    return ends
