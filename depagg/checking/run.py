"""Go through a treebank, with its parses or its grammar, a block at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from depagg.annotations.slips import name_lines
from depagg.checking.by_grammar import Grammar, GrammarEvidence, with_first_words
from depagg.checking.by_parsers import ParserEvidence
from depagg.checking.rules import breaches, unannotated
from depagg.conll.parse import NO_HEAD, Parse
from depagg.conll.read import repair_warnings
from depagg.corpus.blocks import Corpus, read_panel
from depagg.errors import count
from depagg.fitted.model import Fitted
from depagg.merging.assemble import assemble
from depagg.merging.pipeline import MergeOptions, choose, score, segmented
from depagg.options import Progress
from depagg.review.suspects import Evidence, Shortlist
from depagg.review.suspicion import weigh_suspicion
from depagg.trained.scorer import TrainedScorer
from depagg.ud.roles import FOREIGN

_MOST_WORDS = 0.9
# Parsers seldom pass 95 LAS on new text, and often do on what they were trained on.
_LEARNT_BY_HEART = 0.97
_WORDS_TO_TELL = 500


@dataclass
class Findings:
    shortlist: Shortlist
    by_rules: bool  # the words that break a rule come first
    warnings: list[str] = field(default_factory=list)
    _unannotated: list[int] = field(default_factory=list)  # the first lines of such sentences

    def add(self, treebank: Parse, evidence: Evidence) -> None:
        """Take in the next block."""
        broken = breaches(treebank, evidence.margin) if self.by_rules else {}
        self.shortlist.add(treebank, evidence, broken)
        self._unannotated += treebank.line[unannotated(treebank)].tolist()

    def finish(self, file: str, repairs: Counter[str]) -> None:
        """Add the warnings on the treebank's file."""
        self.warnings += repair_warnings([file], [repairs], gold=True)
        if lines := self._unannotated:
            number = count(len(lines), "sentence")
            self.warnings.append(f"{file}: {number} without any arc, on {name_lines(lines)}")


def check_by_grammar(blocks: Sequence[Parse], grammar: Grammar, findings: Findings) -> None:
    """Add to `findings` from a treebank's blocks, with no parser."""
    for first, block in with_first_words(blocks):
        findings.add(block, GrammarEvidence(grammar, first, block))
    findings.finish(blocks[0].name, sum((block.repairs for block in blocks), Counter[str]()))


def check_corpus(
    corpus: Corpus,
    model: Fitted,
    order: Sequence[int],
    grammar: Grammar | None,
    findings: Findings,
    progress: Progress | None,
) -> None:
    """Add to `findings` from a corpus of the parsers, then the treebank as a voter and as given."""
    own = np.argsort(order)
    options = MergeOptions(trees=False, to="conllu")
    scorer = model.scorer
    assert isinstance(scorer, TrainedScorer)
    repairs = [Counter[str]() for _ in order]
    voted, agreeing = np.zeros((2, len(order)), dtype=np.int64)
    for done, block in enumerate(corpus, 1):
        panel = read_panel(block.reordered(order), len(order))
        if not panel.parses[-1].n_words:
            continue
        scored = score(panel, segmented(panel, model), model, options)
        merged = choose(scored, model, options)
        by_text = scorer.score_by_text(scored.candidates)
        first = findings.shortlist.n_words
        by_grammar = grammar.log_chances(first, merged.arcs, model.label_map) if grammar else None
        suspicion = weigh_suspicion(merged, int(own[-1]), by_text, by_grammar)
        assembled = assemble(merged, model, options, block.number, False)
        findings.add(panel.parses[-1], ParserEvidence(merged, assembled, suspicion, order))
        table, has_arc = merged.arcs.table[own], merged.arcs.head[own] != NO_HEAD
        voted += has_arc.sum(axis=1)
        agreeing += (has_arc & (table == table[-1])).sum(axis=1)
        for total, at in zip(repairs, own, strict=True):
            total.update(panel.parses[at].repairs)
        if progress:
            progress("checking", done, corpus.n_blocks)

    *parsers, treebank = corpus.sources[: len(order)]
    warnings, n_words = findings.warnings, findings.shortlist.n_words
    findings.finish(treebank.file, repairs[-1])
    warnings += repair_warnings([source.file for source in parsers], repairs[:-1])
    for source, votes, same in zip(parsers, voted, agreeing, strict=False):
        if votes < _MOST_WORDS * n_words and source.reading.role != FOREIGN:
            share = votes / n_words
            warnings.append(f"{source.file}: has an arc for {share:.0%} of the treebank's words")
        if votes >= _WORDS_TO_TELL and same >= _LEARNT_BY_HEART * votes:
            warnings.append(
                f"{source.file}: has the treebank's arc for {same / votes:.1%} of the words; "
                "a parser that was trained on these sentences repeats their errors"
            )
