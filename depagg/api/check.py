"""Find the likely errors in an existing treebank."""

import io
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from depagg.annotations.treebanks import read_treebanks
from depagg.api.choices import FitChoices, check_count
from depagg.api.corrections import Corrections, listed, refuse_as_parsers
from depagg.api.fitting import fit_inputs
from depagg.api.inputs import OpenInputs
from depagg.checking.by_grammar import Grammar
from depagg.checking.run import Findings, check_by_grammar, check_corpus
from depagg.conll.parse import Parse
from depagg.corpus.blocks import Corpus, read_block
from depagg.corpus.roles import conversion_note
from depagg.corpus.shards import is_folder
from depagg.corpus.sources import Input, Inputs, Source, refuse_double_stdin, source_of, sources_of
from depagg.errors import DepaggError, count
from depagg.io.inputs import Readable
from depagg.io.outputs import Writable, writing
from depagg.io.overwriting import refuse_overwriting
from depagg.learning.encoder import Encoder
from depagg.limits import MAX_LEARNT_WORDS
from depagg.options import MAX_REVIEWED_SENTENCES, SUSPECTS, Progress, Reading
from depagg.review.suspects import Shortlist, Suspect
from depagg.ud.roles import FOREIGN, TO_CONVERT

_FEW_WORDS = 2000


@dataclass(frozen=True, repr=False)
class CheckResult:
    suspects: tuple[Suspect, ...]  # the most suspect first
    parsers: tuple[str, ...]  # their names
    n_sentences: int
    n_words: int
    n_disputed: int  # the words for which a parser, or else the grammar, prefers another arc
    warnings: tuple[str, ...]
    n_breaking: int = 0  # the words that break a rule

    def to_dict(self) -> dict[str, Any]:
        """The report, as `--json` gives it."""
        return {
            "suspects": [suspect.to_dict() for suspect in self.suspects],
            "parsers": list(self.parsers),
            "sentences": self.n_sentences,
            "words": self.n_words,
            "disputed_words": self.n_disputed,
            "rule_breaking_words": self.n_breaking,
            "warnings": list(self.warnings),
        }

    def _repr_html_(self) -> str:
        from depagg.report.notebook import as_html

        return as_html("check", self.to_dict())

    def __repr__(self) -> str:
        sizes = count(len(self.suspects), "suspect"), count(self.n_words, "word")
        return f"<CheckResult: {' in '.join(sizes)}>"


def check(
    treebank: Input,
    inputs: Input | Inputs = (),
    *,
    top: int = SUSPECTS,
    rules: bool = True,
    html: Writable | None = None,
    other_treebank: Corrections | None = None,
    encoder: "str | os.PathLike[str] | None" = None,
    label_map: Readable | Mapping[str, str] | None = None,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    progress: Progress | None = None,
) -> CheckResult:
    """List a treebank's most suspect arcs, on its own words, each with a suggestion.

    Args:
        treebank: A path, an open file or a list of `conllu.TokenList`.
        inputs: Any parses of its text, as for `merge`. A parser that was trained on these very
            sentences repeats their errors. With none, each arc is judged by a grammar that is
            learnt from the rest of the treebank.
        top: How many arcs to list.
        rules: List first the words that break one of UD's universal rules; in another scheme,
            those without a head or on a cycle.
        html: Where to write the page for checking them. `apply` takes the file that it saves.
        other_treebank: More annotated text in the same conventions, to learn that grammar from:
            files, folders or objects. With parses, this option or the next adds the grammar.
        encoder: A Hugging Face model's name, or its folder, to learn the grammar with.
        label_map: Labels to rename before anything else, as a dict or a file of two columns.
        format: The parses' dialect, if the guess from their content is wrong.
        encoding: That of the files which are not Unicode.
        skip_invalid: Pass over malformed lines and sentences, in the treebank too.
        progress: Called with a stage's name, the steps done, and their total if it is known.
    """
    check_count("--top", top, 1, MAX_REVIEWED_SENTENCES)
    reading = Reading(format, encoding, skip_invalid)
    given = source_of(treebank, "treebank", reading)
    parsers = sources_of(inputs, reading)
    others = listed(other_treebank)
    origins = [treebank, label_map, *others, *(source.origin for source in parsers)]
    refuse_double_stdin(origins)
    _refuse_unusable(given, parsers, label_map)
    refuse_overwriting([html], origins)
    names = [source.name for source in parsers]
    findings = Findings(Shortlist(top, names), rules)
    shortlist, warnings = findings.shortlist, findings.warnings
    with ExitStack() as cleanup, writing() as open_output:
        page = None if html is None else open_output(html)
        checked = _rereadable(given)
        if not checked().dialect().facts.parsed:
            hint = "Give the treebank first, then any parsers' files."
            raise DepaggError("this treebank has no arcs: no word has a HEAD", hint, given.file)
        other, remarks = read_treebanks(others, encoding, MAX_LEARNT_WORDS)
        learn = partial(
            Grammar,
            other=next(iter(other), None),
            encoder=None if encoder is None else Encoder.named(encoder),
            progress=progress,
        )
        warnings += remarks
        if parsers:
            opened = _with_treebank_voting(checked, parsers, reading)
            opened.keep_for_rereading(cleanup)
            refuse_as_parsers(opened.voters[:-1], "Leave it out here, and give it to `apply`.")
            choices = FitChoices("trained", label_map=label_map, scheme=opened.voters[-1].origin)
            fit = fit_inputs(opened, choices, progress)
            warnings += _on_schemes(opened.voters[:-1])
            grammar = learn(_blocks(checked())) if others or encoder is not None else None
            corpus = opened.shards[0].corpus
            check_corpus(corpus, fit.model, fit.order, grammar, findings, progress)
        else:
            blocks = _blocks(checked())
            check_by_grammar(blocks, learn(blocks), findings)
            if (n_words := shortlist.n_words + sum(x.n_words for x in other)) < _FEW_WORDS:
                warnings.append(
                    f"{given.file}: a grammar learnt from {count(n_words, 'word')} doubts many "
                    "right arcs; add --treebank, or a parser's file"
                )
        if page:
            from depagg.report.html import render_check_page

            text = render_check_page(given.file, names, shortlist.sentences(), warnings)
            page.write(text.encode(errors="replace"))
    sizes = shortlist.n_sentences, shortlist.n_words, shortlist.n_disputed
    return CheckResult(
        tuple(shortlist.suspects), tuple(names), *sizes, tuple(warnings), shortlist.n_breaking
    )


def _refuse_unusable(treebank: Source, parsers: Sequence[Source], label_map: object) -> None:
    if not parsers and label_map is not None:
        raise DepaggError("--label-map needs a parser's file", "Add one, or leave the option out.")
    for source in (treebank, *parsers):
        if is_folder(source):
            hint = "Check one file of the treebank at a time, with each parser's file for it."
            raise DepaggError("this is a folder", hint, source.file)


def _rereadable(treebank: Source) -> Callable[[], Source]:
    """Return a maker of independent sources for the treebank, which may be a pipe or objects."""
    text = None if treebank.can_reread else b"".join(treebank.chunks())
    return lambda: Source(
        treebank.origin if text is None else io.BytesIO(text),
        treebank.file,
        treebank.name,
        treebank.reading,
    )


def _blocks(treebank: Source) -> list[Parse]:
    parses = (read_block(block, 0)[0] for block in Corpus([treebank]))
    return [parse for parse in parses if parse.n_words]


def _with_treebank_voting(
    treebank: Callable[[], Source], parsers: Sequence[Source], reading: Reading
) -> OpenInputs:
    """Open the inputs with the treebank as the segmentation, and as the last of the voters too."""
    voter, given = treebank(), treebank()
    origins: dict[str, Any] = {source.name: source.origin for source in parsers}
    origins[max(origins, key=len) + "'"] = voter.origin  # a name that no parser has
    opened = OpenInputs(origins, given.origin, reading, [])
    for source in opened.shards[0].corpus.sources[-2:]:
        source.file, source.reading = given.file, given.reading
    return opened


def _on_schemes(parsers: Sequence[Source]) -> list[str]:
    foreign = [source for source in parsers if source.reading.role == FOREIGN]
    way_out = "--label-map helps if only the labels' names differ"
    if len(foreign) == len(parsers):
        cause = "this parse has another annotation scheme than the treebank"
        raise DepaggError(cause, f"Give parses in its scheme; {way_out}.", foreign[0].file)
    return [conversion_note(each) for each in parsers if each.reading.role == TO_CONVERT] + [
        f"{each.file}: has another annotation scheme than the treebank, and is left out; {way_out}"
        for each in foreign
    ]
