"""Find the likely errors in an existing treebank."""

import io
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from depagg.api.choices import FitChoices, check_count
from depagg.api.corrections import refuse_as_parsers
from depagg.api.fitting import fit_inputs
from depagg.api.inputs import OpenInputs
from depagg.checking.run import Findings, check_corpus
from depagg.corpus.roles import conversion_note
from depagg.corpus.shards import is_folder
from depagg.corpus.sources import Input, Inputs, Source, refuse_double_stdin, source_of, sources_of
from depagg.errors import DepaggError, count
from depagg.io.inputs import Readable
from depagg.io.outputs import Writable, writing
from depagg.io.overwriting import refuse_overwriting
from depagg.options import MAX_REVIEWED_SENTENCES, SUSPECTS, Progress, Reading
from depagg.review.suspects import Shortlist, Suspect
from depagg.ud.roles import FOREIGN, TO_CONVERT


@dataclass(frozen=True, repr=False)
class CheckResult:
    suspects: tuple[Suspect, ...]  # the most suspect first
    parsers: tuple[str, ...]  # their names
    n_sentences: int
    n_words: int
    n_disputed: int  # the words for which some parser has another arc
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
    inputs: Input | Inputs,
    *,
    top: int = SUSPECTS,
    rules: bool = True,
    html: Writable | None = None,
    label_map: Readable | Mapping[str, str] | None = None,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    progress: Progress | None = None,
) -> CheckResult:
    """List a treebank's most suspect arcs, on its own words, with the parsers' suggestions.

    Args:
        treebank: A path, an open file or a list of `conllu.TokenList`.
        inputs: One or more parses of its text, as for `merge`. A parser that was trained on
            these very sentences repeats their errors.
        top: How many arcs to list.
        rules: List first the words that break one of UD's universal rules; in another scheme,
            those without a head or on a cycle.
        html: Where to write the page for checking them. `apply` takes the file that it saves.
        label_map: Labels to rename before anything else, as a dict or a file of two columns.
        format: The parses' dialect, if the guess from their content is wrong.
        encoding: That of the files which are not Unicode.
        skip_invalid: Pass over malformed lines and sentences, in the treebank too.
        progress: Called with a stage's name, the steps done, and their total if it is known.
    """
    check_count("--top", top, 1, MAX_REVIEWED_SENTENCES)
    reading = Reading(format, encoding, skip_invalid)
    checked = source_of(treebank, "treebank", reading)
    parsers = sources_of(inputs, reading)
    _refuse_unusable(checked, parsers, label_map)
    refuse_overwriting([html], [treebank, label_map, *(source.origin for source in parsers)])
    names = [source.name for source in parsers]
    findings = Findings(Shortlist(top, names), rules)
    shortlist, warnings = findings.shortlist, findings.warnings
    with ExitStack() as cleanup, writing() as open_output:
        page = None if html is None else open_output(html)
        opened = _with_treebank_voting(checked, parsers, reading)
        opened.keep_for_rereading(cleanup)
        refuse_as_parsers(opened.voters[:-1], "Leave it out here, and give it to `apply`.")
        choices = FitChoices("trained", label_map=label_map, scheme=opened.voters[-1].origin)
        fit = fit_inputs(opened, choices, progress)
        findings.warnings += _on_schemes(opened.voters[:-1])
        check_corpus(opened.shards[0].corpus, fit.model, fit.order, findings, progress)
        if page:
            from depagg.report.html import render_check_page

            text = render_check_page(checked.file, names, shortlist.sentences(), warnings)
            page.write(text.encode(errors="replace"))
    sizes = shortlist.n_sentences, shortlist.n_words, shortlist.n_disputed
    return CheckResult(
        tuple(shortlist.suspects), tuple(names), *sizes, tuple(warnings), shortlist.n_breaking
    )


def _refuse_unusable(treebank: Source, parsers: Sequence[Source], label_map: object) -> None:
    if not parsers:
        raise DepaggError("there is no parse to check the treebank by", "Give at least one.")
    refuse_double_stdin([treebank.origin, label_map, *(source.origin for source in parsers)])
    for source in (treebank, *parsers):
        if is_folder(source):
            hint = "Check one file of the treebank at a time, with each parser's file for it."
            raise DepaggError("this is a folder", hint, source.file)


def _with_treebank_voting(
    treebank: Source, parsers: Sequence[Source], reading: Reading
) -> OpenInputs:
    """The treebank gives the words and sentences, and is the last of the voters too."""
    voter: Any = treebank.origin
    given = voter
    if not treebank.can_reread:
        text = b"".join(treebank.chunks())
        voter, given = io.BytesIO(text), io.BytesIO(text)
    origins: dict[str, Any] = {source.name: source.origin for source in parsers}
    unused_name = max(origins, key=len) + "'"
    opened = OpenInputs(origins | {unused_name: voter}, given, reading, [])
    for source in opened.shards[0].corpus.sources[-2:]:
        source.file, source.reading = treebank.file, treebank.reading
    if not opened.voters[-1].dialect().facts.parsed:
        hint = "Give the treebank first, then the parsers' files."
        raise DepaggError("this treebank has no arcs: no word has a HEAD", hint, treebank.file)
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
