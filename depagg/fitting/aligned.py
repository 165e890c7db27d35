"""The parsers' arcs on common words, before any of them is rated."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from depagg.aggregators.kinship import Agreement
from depagg.align.panel import Panel
from depagg.align.segmentation import segment
from depagg.align.words import Alignment, align_words
from depagg.arcs.arcs import Arcs, arcs_of
from depagg.arcs.candidates import Candidates, describe
from depagg.arcs.labels import Labels
from depagg.arcs.settings import PARSING, ParsingSettings
from depagg.arcs.types import UNTYPED
from depagg.arrays import Bools, Floats, any_in_runs
from depagg.columns.tags import VOTED_COLUMNS, vote_columns
from depagg.conll.parse import NO_HEAD, ROOT, Parse
from depagg.errors import DepaggError
from depagg.trained.audit import RatedPanel, rated_panel
from depagg.trained.proposals import Proposals
from depagg.ud.foreign import foreign_labels


@dataclass(frozen=True)
class AlignedSample:
    alignment: Alignment
    labels: Labels
    arcs: Arcs
    agreement: Agreement

    @classmethod
    def of(
        cls,
        panel: Panel,
        token_weights: Floats,
        break_weights: Floats,
        label_map: Mapping[str, str],
        settings: ParsingSettings = PARSING,
    ) -> "AlignedSample":
        alignment = align_words(panel, segment(panel, token_weights, break_weights))
        labels = Labels(panel, label_map)
        arcs = arcs_of(alignment, labels, any(parse.dialect.is_conllu for parse in panel.parses))
        if not arcs.votes.n_candidates:
            hint = "Check that the files are parsed."
            raise DepaggError("no parser has an arc on these words", hint)
        return cls(alignment, labels, arcs, Agreement.of(arcs.votes, settings))

    @property
    def panel(self) -> Panel:
        return self.alignment.panel

    @property
    def voters(self) -> list[Parse]:
        return self.panel.parses[: self.panel.n_voters]

    @cached_property
    def rated(self) -> RatedPanel:
        """What the trained rater needs of the sample."""
        proposals, roots = Proposals.of(self.candidates), several_roots(self.panel)
        return rated_panel(proposals, roots, self.labels.is_ud, self.has_strange_labels)

    @cached_property
    def candidates(self) -> Candidates:
        """With the tags of a plain vote."""
        weights = np.tile(self.agreement.copy_discount, (len(VOTED_COLUMNS), 1))
        columns = vote_columns(self.alignment, weights, None)
        return describe(self.alignment, self.arcs, columns, UNTYPED)

    @property
    def has_strange_labels(self) -> Bools:
        counts = self.labels.counts[: self.panel.n_voters]
        return np.array([bool(found) for found in foreign_labels(counts)])

    @property
    def usable_share(self) -> Floats:
        """(K,) in the sentences that a parser has, the share of words with an arc of its own."""
        bounds = self.arcs.sentences
        usable = self.candidates.exact & (self.arcs.head != NO_HEAD)
        present = any_in_runs(self.candidates.has_word, bounds)
        share: Floats = usable.sum(axis=1) / np.maximum(present @ np.diff(bounds), 1)
        return share


def several_roots(panel: Panel) -> Floats:
    """(K,) the share of each parser's sentences that have more than one root."""
    voters = panel.parses[: panel.n_voters]
    several = [np.sum(np.bincount(each.word_sentence[each.head == ROOT]) > 1) for each in voters]
    shares: Floats = several / np.maximum([each.n_sentences for each in voters], 1)
    return shares
