"""`check`: find the likely errors in a treebank."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from depagg.api.base import Result, takes
from depagg.corpus.checking import check_treebank
from depagg.errors import count
from depagg.options import CheckKeywords, Input, Inputs, Options
from depagg.report.consistency import Difference
from depagg.report.suspects import Suspect


@dataclass(frozen=True)
class CheckResult(Result):
    """A treebank's suspect arcs."""

    suspects: tuple[Suspect, ...]  # the most suspect first
    parsers: tuple[str, ...]  # their names
    n_sentences: int
    n_words: int
    n_disputed: int  # the words for which a parser, or else the grammar, prefers another arc
    n_breaking: int  # the words that break a rule
    warnings: tuple[str, ...]
    files: tuple[str, ...]  # if the treebank is a folder
    differences: tuple[Difference, ...]  # between those files, the surest first

    def __repr__(self) -> str:
        suspects, words = count(len(self.suspects), "suspect"), count(self.n_words, "word")
        return f"<CheckResult: {suspects} in {words}>"

    def to_dict(self) -> dict[str, Any]:
        return {
            "files": list(self.files),
            "differences": [difference.to_dict() for difference in self.differences],
            "suspects": [suspect.to_dict() for suspect in self.suspects],
            "parsers": list(self.parsers),
            "sentences": self.n_sentences,
            "words": self.n_words,
            "disputed_words": self.n_disputed,
            "rule_breaking_words": self.n_breaking,
            "warnings": list(self.warnings),
        }

    def _summary(self, report: Mapping[str, Any]) -> Iterable[Any]:
        from depagg.report.summaries import check_summary

        return check_summary(report)


@dataclass(frozen=True)
class _CheckCall(CheckKeywords):
    treebank: Input
    inputs: Input | Inputs = ()


@takes(_CheckCall)
def check(treebank: Input, inputs: Input | Inputs, options: Options) -> CheckResult:
    """List a treebank's most suspect arcs, on its own words, each with a suggestion.

    Args:
        treebank: A path, an open file or a list of `conllu.TokenList`. A folder is read as
            `release` reads it, and the result also lists what its files annotate differently.
        inputs: Any parses of its text, as for `merge`. A parser that was trained on these very
            sentences repeats their errors. With none, each arc is judged by a grammar that is
            learnt from the rest of the treebank. With some, `other_treebank`, `builtin` or
            `encoder` adds that grammar.
    """
    findings = check_treebank(treebank, inputs, options)
    return CheckResult(
        suspects=tuple(findings.suspects),
        parsers=tuple(findings.names),
        n_sentences=findings.n_sentences,
        n_words=findings.n_words,
        n_disputed=findings.n_disputed,
        n_breaking=findings.n_breaking,
        warnings=tuple(findings.warnings),
        files=tuple(findings.files),
        differences=tuple(findings.differences),
    )
