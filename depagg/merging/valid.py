"""Make a merged block's tags, features and arcs agree, by UD's universal rules.

They are voted on apart, so the merge can break a rule where no parser does. By default a fault
stays only if most of the inputs have it too; under --valid, none does. `depagg.ud` does the
mending. This tells it what a person has fixed, and writes its changes into the block.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from depagg.arrays import Ints
from depagg.conll.column import BLANK, DEPREL, FEATS, FORM, LEMMA, TAG_COLUMNS, UPOS, Column
from depagg.conll.table import Table
from depagg.errors import DepaggError, count, quote
from depagg.merging.assemble import output_table
from depagg.merging.labels import UNSPECIFIED, number_labels
from depagg.merging.model import Fitted
from depagg.merging.pipeline import Merged
from depagg.merging.proposals import ParserProposals
from depagg.merging.tolerance import Tolerance
from depagg.options import Options
from depagg.ud import tidy
from depagg.ud.labels import UNIVERSAL_TAGS, is_version_1, typical_tag
from depagg.ud.mending import Text, mend
from depagg.ud.remedies import Word
from depagg.ud.rules import UNKNOWN, CodedWords, Rule, faults_of, find_faults, relation_of
from depagg.ud.schemes import NATIVE, ONLY_WORDS, Scheme, relation_counts, renamed_counts, scheme_of
from depagg.ud.tidy import GivenCells

_NAMED_FAULTS = 100  # the most in one file that get a warning of their own


@dataclass
class RuleTally:
    """Counts that add up across blocks."""

    is_ud: bool = False
    invalid_sentences: int = 0  # in what is written
    moved_arcs: int = 0
    changed_tags: int = 0
    invented_tags: int = 0
    lost_features: int = 0  # words
    faults_left: Counter[str] = field(default_factory=Counter)  # by --valid, for each file
    # The file and the warning of the first of those in each block.
    named_faults: Counter[tuple[str, str]] = field(default_factory=Counter)

    def warnings(self) -> list[str]:
        warnings = []
        for file, n_faults in self.faults_left.items():
            named = [warning for own, warning in self.named_faults if own == file][:_NAMED_FAULTS]
            warnings += named
            if more := n_faults - sum(self.named_faults[file, each] for each in named):
                warnings.append(f"{file}: {count(more, 'more fault')} that --valid cannot mend")
        if self.invented_tags:
            warnings.append(
                f"no parser has a universal tag for {count(self.invented_tags, 'word')}; "
                "they got the tag that their relation asks for, or X"
            )
        if self.lost_features:
            words = count(self.lost_features, "word")
            warnings.append(f"features left out on {words}, for not being in UD's form Name=Value")
        return warnings


def mended(
    merged: Merged, table: Table, model: Fitted, options: Options
) -> tuple[Merged, Table, RuleTally]:
    """Return a block and its output without the faults that may not stay, and count the rest."""
    if options.valid:
        return _made_valid(merged, table, model, options)
    if not (merged.labels.is_ud and merged.conllu) or _are_version_1(merged, model):
        return merged, table, RuleTally()
    if options.decode != "tree" or model.taught_faults is None:
        faulty = table.word_sentence[faults_of(CodedWords.of(table)).word]
        return merged, table, RuleTally(is_ud=True, invalid_sentences=len(np.unique(faulty)))
    merged, table, n_invalid = _without_faults(merged, table, model, options)
    return merged, table, RuleTally(is_ud=True, invalid_sentences=n_invalid)


def _are_version_1(merged: Merged, model: Fitted) -> bool:
    """Whether all the parsers follow UD's first version, for which the rules do not hold."""
    return all(
        parse.dialect.role == NATIVE
        and is_version_1(relation_counts(renamed_counts(dict(parse.facts.labels), model.label_map)))
        for parse in merged.alignment.panel.voters
    )


def as_written(merged: Merged, model: Fitted, options: Options) -> Merged:
    """Return a block as it is after mending, for comparing one merge with another."""
    return mended(merged, output_table(merged, model, block_number=0), model, options)[0]


def _without_faults(
    merged: Merged, table: Table, model: Fitted, options: Options
) -> tuple[Merged, Table, int]:
    """Return the mended block and output, and how many sentences still break a rule."""
    voters, given = merged.alignment.panel.voters, _given_cells(merged, options.kept_input)
    has_features = any(FEATS in parse.facts.filled for parse in voters)
    has_features |= not (model.has_parsers or table.columns[FEATS].blank.all())
    coded = CodedWords.of(table, has_features)
    faults, may_stay = faults_of(coded), None
    if len(faults.word) and not options.valid:
        faulty = np.unique(coded.sentence[faults.word])
        asked_for = list(model.taught_faults or ())
        if UNKNOWN in map(relation_of, model.label_map.values()):
            asked_for.append(Rule.UNKNOWN_RELATION.title)
        is_copy = model.copies(merged.alignment.panel)
        may_stay = Tolerance(merged, table, faulty, asked_for, is_copy).may_stay
    proposals = ParserProposals(merged, model, options)
    changes, n_invalid = mend(Text(table, coded, given, may_stay), faults, proposals)
    arcs = {
        word: new
        for word, (old, new) in changes.items()
        if (new.head, new.relation, new.is_outer) != (old.head, old.relation, old.is_outer)
    }
    table = _with_tags(_with_arcs(table, arcs, merged, model), changes)
    return _as_mended(merged, table, arcs, proposals), table, n_invalid


def _made_valid(
    merged: Merged, table: Table, model: Fitted, options: Options
) -> tuple[Merged, Table, RuleTally]:
    """Respell the cells and comments too, and name the faults that are left. IDs come later."""
    _refuse_other_scheme(merged)
    before, given = table, _given_cells(merged, options.kept_input)
    table = tidy.with_valid_cells(table, given)
    table = _with_universal_tags(table, given, ParserProposals(merged, model, options))
    ends_paragraph = any(parse.precedes_paragraph for parse in merged.alignment.panel.parses)
    table = tidy.with_valid_comments(table, ends_paragraph)
    merged, table, _ = _without_faults(merged, table, model, options)
    tally = _count_changes(before, table, given)
    _name_faults(tally, table, given, merged, options.kept_input)
    return merged, table, tally


def _refuse_other_scheme(merged: Merged) -> None:
    """Raise if the merge is not UD's, and some file is known to have another scheme."""
    if merged.labels.is_ud:
        return
    for parse in merged.alignment.panel.voters:
        role = parse.dialect.role
        labels = merged.deprels.counts() if role == ONLY_WORDS else dict(parse.facts.labels)
        if role in (NATIVE, ONLY_WORDS) and scheme_of(labels) not in (Scheme.UNKNOWN, Scheme.UD):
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
            stands = cells.hashes == merged.columns[column][overlay.words].hashes
            is_given = annotation.given_tags(column, [merged.voted_columns[column][overlay.words]])
            columns[column][overlay.words[is_given & stands]] = True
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
        if file is not None and merged.alignment.same[file, word] >= 0:
            return _place_in_file(merged, file, word)
    return "--valid"


def _place_in_inputs(merged: Merged, word: int) -> str:
    """Return a file and line that has this word, or "--valid"."""
    files = np.flatnonzero(merged.alignment.same[:, word] >= 0)
    return _place_in_file(merged, files[0], word) if len(files) else "--valid"


def _place_in_file(merged: Merged, file: int, word: int) -> str:
    panel = merged.alignment.panel
    parse, own = panel.parses[file], merged.alignment.same[file, word] - panel.word_bounds[file]
    return f"{parse.name}:{parse.line[parse.word_sentence[own]] + parse.lines_above[own]}"


def _with_cells(table: Table, column: int, cells: Mapping[int, str]) -> Table:
    """Return the table with these words' cells changed in one column."""
    if not cells:
        return table
    changed = table.columns[column].replaced(np.array(list(cells)), Column.of(cells.values()))
    return table.with_columns({column: changed})


def _with_universal_tags(table: Table, given: GivenCells, proposals: ParserProposals) -> Table:
    """Give a word without a universal tag a parser's, or else the one that its relation needs."""
    is_untagged = ~table.columns[UPOS].is_in(*UNIVERSAL_TAGS) & ~given.columns[UPOS]
    tags = {}
    for word in np.flatnonzero(is_untagged).tolist():
        best = max(proposals.taggings(word), key=lambda tagging: tagging.chance, default=None)
        tags[word] = best.tag if best else typical_tag(relation_of(table.columns[DEPREL][word]))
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


def _with_tags(table: Table, changes: Mapping[int, tuple[Word, Word]]) -> Table:
    """Put the changed words' tags and features in the table, and blank any lemma that goes."""
    cells: dict[int, dict[int, str]] = {LEMMA: {}, UPOS: {}, FEATS: {}}
    for word, (old, new) in changes.items():
        if new.has_lemma != old.has_lemma:
            cells[LEMMA][word] = BLANK
        if new.tag != old.tag:
            cells[UPOS][word] = new.tag
        if new.feats != old.feats:
            cells[FEATS][word] = new.feats
    for column, changed in cells.items():
        table = _with_cells(table, column, changed)
    return table


def _as_mended(
    merged: Merged, table: Table, arcs: Mapping[int, Word], proposals: ParserProposals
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
    spellings = merged.spellings.copy()
    return replace(
        merged,
        columns={**merged.columns, **{column: table.columns[column] for column in TAG_COLUMNS}},
        decoded=replace(merged.decoded, head=table.head, relation=relation, candidate=candidate),
        label=number_labels(table.columns[DEPREL], spellings),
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
    """Add to the tally the faults that are left: in what a person gave, or in the text itself."""
    words = CodedWords.of(table)
    left = [  # the two words of each fault, and its description
        (fault.word, fault.other, f"{words.describe(fault)} ({fault.rule.title})")
        for fault in find_faults(words)
    ]
    is_malformed = table.columns[FEATS].array(lambda feats: tidy.valid_features(feats) != feats)
    for word in np.flatnonzero(is_malformed & given.columns[FEATS]).tolist():
        left.append((word, word, "FEATS is not in UD's form Name=Value"))
    faults = []  # the word, the place and the description of each
    for word, other, description in left:
        place = _place_of_given(merged, kept_input, [word, other, int(words.parent[word])])
        faults.append((word, place, f"stays as given, and is not valid: {description}"))
    for word, where in tidy.replacement_characters(table):
        description = f"has U+FFFD, the replacement character, {where}, which is not valid"
        faults.append((word, _place_in_inputs(merged, word), f"{description}; mend the text"))

    tally.invalid_sentences = len({table.word_sentence[word] for word, _, _ in faults})
    for word, place, description in sorted(faults):
        file = place.rpartition(":")[0] or place
        tally.faults_left[file] += 1
        if tally.faults_left[file] <= _NAMED_FAULTS:
            form = quote(table.columns[FORM][word])
            tally.named_faults[file, f"{place}: {form} {description}"] += 1
