"""Count a merged block's sentences that break UD's universal rules, or under --valid mend them.

`depagg.ud` does the mending. This tells it what the parsers proposed and what a person has fixed.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from depagg.arrays import Floats, Ints, offsets, take_or
from depagg.conll.column import BLANK, DEPREL, FEATS, FORM, TAG_COLUMNS, UPOS, Column
from depagg.conll.table import Table
from depagg.errors import DepaggError, count, quote
from depagg.merging.labels import UNSPECIFIED
from depagg.merging.model import Fitted
from depagg.merging.pipeline import Merged
from depagg.merging.tags import column_voters
from depagg.options import Options
from depagg.ud import tidy
from depagg.ud.labels import UNIVERSAL_TAGS, typical_tag
from depagg.ud.mending import GivenCells, mend
from depagg.ud.remedies import Word
from depagg.ud.rules import CodedWords, breaks_a_rule, feature_facts, find_faults, relation_of
from depagg.ud.schemes import NATIVE, Scheme, scheme_of

_NAMED_FAULTS = 100  # the most that get a warning of their own
_LEAST_CHANCE = 0.02


@dataclass
class RuleTally:
    """Counts that add up across blocks."""

    is_ud: bool = False
    invalid_sentences: int = 0  # in what is written
    moved_arcs: int = 0
    changed_tags: int = 0
    invented_tags: int = 0
    lost_features: int = 0  # words
    given_faults: int = 0  # left, because they lie in what a person checked or kept
    named_faults: Counter[str] = field(default_factory=Counter)  # the first of each block

    def warnings(self) -> list[str]:
        warnings = list(self.named_faults)[:_NAMED_FAULTS]
        if more := self.given_faults - sum(self.named_faults[each] for each in warnings):
            warnings.append(f"{count(more, 'more fault')} in what was checked or kept")
        if self.invented_tags:
            warnings.append(
                f"no parser has a universal tag for {count(self.invented_tags, 'word')}; "
                "they got the tag that their relation asks for, or X"
            )
        if self.lost_features:
            words = count(self.lost_features, "word")
            warnings.append(f"features left out on {words}, for not being in UD's form Name=Value")
        return warnings


def count_invalid(merged: Merged, table: Table) -> RuleTally:
    """Count the sentences of a block's output that break a rule, if the merge is UD's at all."""
    if not (merged.labels.is_ud and merged.conllu):
        return RuleTally()
    invalid = np.unique(table.word_sentence[breaks_a_rule(table)])
    return RuleTally(is_ud=True, invalid_sentences=len(invalid))


def made_valid(
    merged: Merged, table: Table, model: Fitted, options: Options
) -> tuple[Merged, Table, RuleTally]:
    """Return a block and its output with every fault mended that can be. IDs are added later."""
    _refuse_other_scheme(merged)
    given, proposals = _given_cells(merged, options.kept_input), _Proposals(merged, model)
    # The voted tags, since `goeswith` has changed those of the output, and may not stay.
    before = table.with_columns({column: merged.columns[column] for column in TAG_COLUMNS})
    table = _with_universal_tags(tidy.with_valid_cells(before, given), given, proposals)
    ends_paragraph = any(parse.precedes_paragraph for parse in merged.alignment.panel.parses)
    table = tidy.with_valid_comments(table, ends_paragraph)

    arcs, tags = mend(table, proposals, given)
    table = _with_arcs(table, arcs, merged, model)
    table = _with_tags(table, tags, given, proposals)
    table = tidy.with_goeswith_marks(table, given)

    tally = _count_changes(before, table, given)
    _name_faults(tally, table, given, merged, options.kept_input)
    return _as_mended(merged, table, arcs, proposals), table, tally


def _refuse_other_scheme(merged: Merged) -> None:
    """Raise if the merge is not UD's, and some file is known to have another scheme."""
    if merged.labels.is_ud:
        return
    for parse in merged.alignment.panel.voters:
        if parse.dialect.role == NATIVE and scheme_of(dict(parse.facts.labels)) != Scheme.UNKNOWN:
            hint = "Leave out --valid, or get UD's with --scheme ud or --label-map."
            raise DepaggError("--valid needs UD's relations, and these are not", hint, parse.name)


def _given_cells(merged: Merged, kept_input: int | None) -> GivenCells:
    """Return the cells that --corrections, --keep-arcs and --keep-columns hold."""
    is_kept = np.zeros(merged.arcs.n_words, dtype=bool)
    if kept_input is not None:
        is_kept = merged.alignment.same[kept_input] >= 0
    columns = {column: is_kept.copy() for column in TAG_COLUMNS}
    if overlay := merged.overlay:
        annotation = overlay.annotation
        for column in TAG_COLUMNS:
            cells = annotation.table.columns[column]
            stands = ~cells.blank & (cells.hashes == merged.columns[column][overlay.words].hashes)
            is_given = annotation.edited[column] | (annotation.is_checked & stands)
            columns[column][overlay.words[is_given]] = True
    return GivenCells(merged.checked_head, merged.checked_label, columns)


def _place_of_given(merged: Merged, kept_input: int | None, words: list[int]) -> str:
    """Return the file and line of the first of these words with a given cell, or "--valid"."""
    if overlay := merged.overlay:
        is_answered = overlay.annotation.is_checked | overlay.annotation.has_edits
        for word in words:
            for answer in np.flatnonzero(is_answered & (overlay.words == word)).tolist():
                return overlay.annotation.place(answer)
    panel = merged.alignment.panel
    for word in words:
        # The file of --keep-arcs comes after the voters.
        file = panel.n_voters if merged.checked_head[word] and panel.has_given else kept_input
        if file is not None and (same := merged.alignment.same[file, word]) >= 0:
            parse = panel.parses[file]
            return f"{parse.name}:{parse.word_line[same - panel.word_bounds[file]]}"
    return "--valid"


class _Proposals:
    """The arcs, tags and features that the parsers gave each merged word."""

    def __init__(self, merged: Merged, model: Fitted) -> None:
        self._merged, self._panel = merged, merged.alignment.panel
        weights = dict(zip(TAG_COLUMNS, model.column_weights, strict=True))
        self._tag_weights = (weights[UPOS] * column_voters(self._panel, UPOS)).tolist()
        self._feature_weights = weights[FEATS].tolist()
        self._tags, self._features = self._panel.column(UPOS), self._panel.column(FEATS)
        arcs = merged.arcs
        self._first_candidate = offsets(np.bincount(arcs.votes.item, minlength=arcs.n_words))
        self._relations = [relation_of(tidy.modern_label(name)) for name in arcs.relations]
        # (N,) the chance that the decoded arc is right, and below, that no candidate is.
        self.own_arc = np.maximum(merged.confidence, _LEAST_CHANCE)
        share = take_or(merged.probability, merged.decoded.candidate, 0.0)
        any_right = np.where(share > 0, self.own_arc / np.maximum(share, 1e-9), merged.any_right)
        self.nobody: Floats = np.clip(1 - any_right, _LEAST_CHANCE, 1 - _LEAST_CHANCE)

    def arcs(self, word: int) -> list[tuple[int, str, float]]:
        """Return the head, the relation and the chance of each of a word's candidates."""
        merged, nobody, arcs = self._merged, float(self.nobody[word]), []
        for candidate in range(self._first_candidate[word], self._first_candidate[word + 1]):
            head = int(merged.arcs.candidate_head[candidate])
            relation = self._relations[merged.arcs.candidate_relation[candidate]]
            chance = float(merged.probability[candidate]) * (1 - nobody)
            # A scorer may give an outvoted arc no chance, yet it beats an unproposed one.
            arcs.append((head, relation, max(chance, 0.1 * nobody)))
        return arcs

    def candidate(self, word: int, arc: Word) -> int:
        """Return the candidate that is this arc, or -1."""
        for at, (head, relation, _) in enumerate(self.arcs(word), self._first_candidate[word]):
            if (head, relation) == (arc.head, arc.relation):
                return at
        return -1

    def tags(self, word: int) -> dict[str, float]:
        """Return a word's universal tags, each with its share of the vote."""
        votes: defaultdict[str, float] = defaultdict(float)
        for voter, _, tag in self._tagged_by(word):
            votes[tag] += self._tag_weights[voter]
        total = sum(votes.values())
        return {tag: weight / total for tag, weight in sorted(votes.items())}

    def features(self, word: int, tag: str) -> dict[str, float]:
        """Return the features that came with this tag for a word, each with its votes."""
        votes: defaultdict[str, float] = defaultdict(float)
        for voter, own, own_tag in self._tagged_by(word):
            if own_tag == tag and (feats := tidy.valid_features(self._features[own])) != BLANK:
                votes[feats] += self._feature_weights[voter]
        return dict(sorted(votes.items()))

    def _tagged_by(self, word: int) -> list[tuple[int, int, str]]:
        """Return each voter that gives a word a universal tag, with its own word and that tag."""
        found = []
        for voter, own in enumerate(self._merged.alignment.same[:, word].tolist()):
            if voter < self._panel.n_voters and own >= 0 and self._tag_weights[voter] > 0:
                found.append((voter, own, tidy.modern_tag(self._tags[own])))
        return [(voter, own, tag) for voter, own, tag in found if tag in UNIVERSAL_TAGS]


def _with_cells(table: Table, column: int, cells: Mapping[int, str]) -> Table:
    """Return the table with these words' cells changed in one column."""
    if not cells:
        return table
    changed = table.columns[column].replaced(np.array(list(cells)), Column.of(cells.values()))
    return table.with_columns({column: changed})


def _with_universal_tags(table: Table, given: GivenCells, proposals: _Proposals) -> Table:
    """Give a word without a universal tag a parser's, or else the one that its relation needs."""
    is_untagged = ~table.columns[UPOS].is_in(*UNIVERSAL_TAGS) & ~given.columns[UPOS]
    tags = {}
    for word in np.flatnonzero(is_untagged).tolist():
        votes, relation = proposals.tags(word), relation_of(table.columns[DEPREL][word])
        tags[word] = max(votes, key=votes.__getitem__, default=typical_tag(relation))
    return _with_cells(table, UPOS, tags)


def _with_arcs(table: Table, arcs: Mapping[int, Word], merged: Merged, model: Fitted) -> Table:
    """Put new arcs in the table. A label stays as it is written while its relation does."""
    head, labels, relabelled = table.head.copy(), {}, {}
    for word, arc in arcs.items():
        head[word] = arc.head
        if arc.relation != relation_of(table.columns[DEPREL][word]):
            relabelled[word] = arc
        elif arc.is_outer:
            labels[word] = f"{arc.relation}:outer"
    labels |= _with_subtypes(relabelled, merged, model)
    return _with_cells(replace(table, head=head), DEPREL, labels)


def _with_subtypes(arcs: Mapping[int, Word], merged: Merged, model: Fitted) -> dict[int, str]:
    """Return the labels of new arcs, with the subtypes of the parsers that have their relations."""
    alignment, labels = merged.alignment, merged.labels
    written = {word: arc.relation for word, arc in arcs.items()}
    words = [word for word, arc in arcs.items() if arc.relation in labels.relations]
    if not words:
        return written
    relation: Ints = np.array([labels.relations.index(arcs[word].relation) for word in words])
    head: Ints = np.array([arcs[word].head for word in words])
    weights = model.scorer.subtype_weights
    voted = labels.with_subtypes(alignment, np.array(words), head, relation, weights)
    in_use = {merged.spellings[label] for label in np.unique(merged.label)}
    for word, label in zip(words, voted.tolist(), strict=True):
        # Annotation may have replaced a parser's subtype throughout.
        if not model.learner or labels.labels[label] in in_use:
            written[word] = tidy.modern_label(labels.labels[label])
    return written


def _with_tags(
    table: Table, tags: Mapping[int, Word], given: GivenCells, proposals: _Proposals
) -> Table:
    """Put new tags in the table, each with the features that were voted with it."""

    def seen_by_rules(feats: str) -> tuple[bool, bool]:
        return feature_facts(feats).is_negative, feature_facts(feats).is_possessive

    features = {}
    for word, new in tags.items():
        tag, feats = new.tag, table.columns[FEATS][word]
        if tag != table.columns[UPOS][word] and not given.columns[FEATS][word]:
            votes = proposals.features(word, tag)
            # The arcs were chosen to fit the old features.
            harmless = [other for other in votes if seen_by_rules(other) == seen_by_rules(feats)]
            feats = max(harmless, key=votes.__getitem__, default=feats)
        extpos = None if new.external_tag == tag else new.external_tag
        features[word] = tidy.with_feature(feats, "ExtPos", extpos)
    table = _with_cells(table, UPOS, {word: new.tag for word, new in tags.items()})
    return _with_cells(table, FEATS, features)


def _as_mended(
    merged: Merged, table: Table, arcs: Mapping[int, Word], proposals: _Proposals
) -> Merged:
    """Return the merge with the mended table's arcs and tags, and the new arcs' confidence."""
    relation, candidate = merged.decoded.relation.copy(), merged.decoded.candidate.copy()
    confidence, relations = merged.confidence.copy(), merged.arcs.relations
    for word, arc in arcs.items():
        relation[word] = relations.index(arc.relation if arc.relation in relations else UNSPECIFIED)
        candidate[word] = proposals.candidate(word, arc)
        if arc.arc_cost:  # the log of how much likelier the old arc was
            # An arc in a fault is right about half as often as was thought, which helps the others.
            rest = 1 - confidence[word] / 2
            confidence[word] = min(confidence[word] * math.exp(-arc.arc_cost) / rest, rest)
    deprel = table.columns[DEPREL]
    spellings = merged.spellings + sorted(set(deprel.counts()).difference(merged.spellings))
    return replace(
        merged,
        columns={**merged.columns, **{column: table.columns[column] for column in TAG_COLUMNS}},
        decoded=replace(merged.decoded, head=table.head, relation=relation, candidate=candidate),
        label=deprel.array(spellings.index, np.int64),
        spellings=spellings,
        confidence=confidence,
    )


def _count_changes(before: Table, after: Table, given: GivenCells) -> RuleTally:
    old, new = before.columns, after.columns
    moved = (before.head != after.head) | (old[DEPREL].hashes != new[DEPREL].hashes)
    retagged, was_universal = old[UPOS].hashes != new[UPOS].hashes, old[UPOS].is_in(*UNIVERSAL_TAGS)
    return RuleTally(
        is_ud=True,
        moved_arcs=int(moved.sum()),
        changed_tags=int(np.sum(retagged & was_universal)),
        invented_tags=int(np.sum(retagged & ~was_universal)),
        lost_features=int(np.sum(old[FEATS].array(tidy.loses_features) & ~given.columns[FEATS])),
    )


def _name_faults(
    tally: RuleTally, table: Table, given: GivenCells, merged: Merged, kept_input: int | None
) -> None:
    """Add to the tally the faults that are left, which lie in what a person gave."""
    words = CodedWords.of(table)
    left = [  # the two words of each fault, and its description
        (fault.word, fault.other, f"{words.describe(fault)} ({fault.rule.title})")
        for fault in find_faults(words)
    ]
    is_malformed = table.columns[FEATS].array(lambda feats: tidy.valid_features(feats) != feats)
    for word in np.flatnonzero(is_malformed & given.columns[FEATS]).tolist():
        left.append((word, word, "FEATS is not in UD's form Name=Value"))
    tally.given_faults = len(left)
    tally.invalid_sentences = len({table.word_sentence[word] for word, _, _ in left})
    for word, other, description in sorted(left)[:_NAMED_FAULTS]:
        place = _place_of_given(merged, kept_input, [word, other, int(words.parent[word])])
        form = quote(table.columns[FORM][word])
        tally.named_faults[f"{place}: {form} stays as given, and is not valid: {description}"] += 1
