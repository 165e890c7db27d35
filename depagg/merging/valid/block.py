"""Make one assembled block valid, or count the sentences in it that are not."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from depagg.conll.parse import DEPREL, FEATS, FORM, HEAD, MISC, ROOT, TAG_COLUMNS, UPOS
from depagg.conll.spans import Spans, numerals
from depagg.conll.write import Treebank
from depagg.errors import DepaggError, count, quote
from depagg.fitted.model import Fitted
from depagg.merging.assemble import Assembled
from depagg.merging.pipeline import Merged, MergeOptions
from depagg.merging.valid.given import Given
from depagg.merging.valid.repair import analysis_of_merge, repaired
from depagg.merging.valid.spelling import loses_features, valid_features
from depagg.merging.valid.tidy import tidied
from depagg.ud.identify import Scheme, scheme_of
from depagg.ud.rules import analysis_of, broken_rules, find_faults
from depagg.ud.rules.analysis import TAG, encode_tags

_NAMED_FAULTS = 100


@dataclass
class RuleTally:
    """Counts that add up across blocks."""

    is_ud: bool = False
    invalid_sentences: int = 0  # in what is written
    moved_arcs: int = 0
    changed_tags: int = 0
    invented_tags: int = 0
    lost_features: int = 0  # words
    given_faults: int = 0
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


def valid_options(settings: MergeOptions, min_word_confidence: float | None) -> MergeOptions:
    """The options of a merge with --valid. Those that rule out a valid file are refused."""
    for is_set, option, reason in (
        (settings.to == "conllx", "--to conllx", "is CoNLL-U"),
        (not settings.trees, "--decode word", "has trees"),
        (settings.roots == "many", "--roots many", "has one root in a sentence"),
        (min_word_confidence is not None, "--min-word-confidence", "has an arc for every word"),
    ):
        if is_set:
            cause = f"--valid cannot go with {option}, since a valid treebank {reason}"
            raise DepaggError(cause, "Leave out one of them.")
    return replace(settings, to="conllu", roots="one", valid=True)


def count_invalid(merged: Merged, assembled: Assembled) -> RuleTally:
    """Count the sentences that break a universal rule, if the merge is UD's at all."""
    if not (merged.labels.is_ud and assembled.conllu):
        return RuleTally()
    columns = dict(enumerate(assembled.treebank.columns, FORM))
    head = merged.decoded.head
    analysis = analysis_of(merged.arcs.sentences, head, merged.spellings, merged.label, columns)
    sentences = merged.arcs.word_sentence[find_faults(analysis).word]
    return RuleTally(is_ud=True, invalid_sentences=len(np.unique(sentences)))


def made_valid(
    merged: Merged, assembled: Assembled, model: Fitted, settings: MergeOptions
) -> tuple[Merged, Assembled, RuleTally]:
    """The block without any fault that can be mended, but for its sentences' IDs."""
    _refuse_other_scheme(merged)
    parses = merged.alignment.panel.parses
    treebank = tidied(assembled.treebank, any(parse.precedes_paragraph for parse in parses))
    given, misc = Given(merged, settings.keep_columns), treebank.columns[MISC - 1]
    valid = repaired(merged, misc, given, model)
    tally = _tally(merged, valid, misc, given)
    return valid, assembled._replace(treebank=_with_analysis(treebank, valid)), tally


def _refuse_other_scheme(merged: Merged) -> None:
    panel = merged.alignment.panel
    for parse in () if merged.labels.is_ud else panel.parses[: panel.n_voters]:
        if parse.dialect.role == "native" and scheme_of(dict(parse.facts.labels)) != Scheme.UNKNOWN:
            hint = "Leave out --valid, or get UD's with --scheme ud or --label-map."
            raise DepaggError("--valid needs UD's relations, and these are not", hint, parse.name)


def _with_analysis(treebank: Treebank, merged: Merged) -> Treebank:
    head, columns = merged.decoded.head, list(treebank.columns)
    first_word = merged.arcs.sentences[merged.arcs.word_sentence]
    columns[HEAD - 1] = numerals(np.where(head == ROOT, 0, head - first_word + 1))
    columns[DEPREL - 1] = Spans.of(label.encode() for label in merged.spellings)[merged.label]
    for column in TAG_COLUMNS:
        columns[column - 1] = merged.columns[column]
    return replace(treebank, columns=columns)


def _tally(before: Merged, after: Merged, misc: Spans, given: Given) -> RuleTally:
    analysis = analysis_of_merge(after, misc)
    faults = find_faults(analysis)
    others = dict(zip(faults.word.tolist()[::-1], faults.other.tolist()[::-1], strict=True))
    left = [(word, f"{text} ({name})") for word, name, text in broken_rules(analysis, faults)]
    kept = np.flatnonzero(given.columns[FEATS])
    fields, which = after.columns[FEATS][kept].distinct()
    malformed = kept[np.array([valid_features(x) != x for x in fields], dtype=bool)[which]]
    left += [(word, "FEATS is not in UD's form Name=Value") for word in malformed.tolist()]

    named: Counter[str] = Counter()
    for word, description in sorted(left)[:_NAMED_FAULTS]:
        place = given.place(word, others.get(word, word), max(after.decoded.head[word], 0))
        form = quote(after.columns[FORM].at(word))
        named[f"{place or '--valid'}: {form} stays as given, and is not valid: {description}"] += 1

    fields, which = before.columns[FEATS].distinct()
    loses = np.array(list(map(loses_features, fields)), dtype=bool)[which]
    was_unknown = encode_tags(before.columns[UPOS]) == TAG["_"]
    retagged = before.columns[UPOS].hashes != after.columns[UPOS].hashes
    moved = (before.decoded.head != after.decoded.head) | (before.label != after.label)
    return RuleTally(
        is_ud=True,
        invalid_sentences=len({after.arcs.word_sentence[word] for word, _ in left}),
        moved_arcs=int(moved.sum()),
        changed_tags=int(np.sum(retagged & ~was_unknown)),
        invented_tags=int(np.sum(retagged & was_unknown)),
        lost_features=int(np.sum(loses & ~given.columns[FEATS])),
        given_faults=len(left),
        named_faults=named,
    )
