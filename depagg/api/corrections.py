"""Corrections as users give them, and what the report says of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from depagg.annotations.folders import annotated_sources
from depagg.annotations.read import read_corrections
from depagg.annotations.sentences import CheckedSentence
from depagg.conll.parse import MISC
from depagg.corpus.shards import is_folder, shards_of
from depagg.corpus.sources import Input, Source
from depagg.errors import DepaggError

if TYPE_CHECKING:
    Corrections = Input | Sequence[Input]
else:
    Corrections = Any

_REPEAT_THE_OPTION = (
    "Repeat the option, as in --corrections A --corrections B, or give it a folder."
)


@dataclass(frozen=True)
class CorrectionReport:
    """What the corrections changed, against the same merge without them."""

    sentences: int
    recut_sentences: int  # those that changed the merge's tokens or breaks
    checked_words: int  # with a HEAD, a DEPREL or both
    wrong_words: int  # of those, the ones that the merge had otherwise
    other_words_changed: int
    # With gold, in percent, on the words that were not checked.
    unchecked_las: float | None = None
    unchecked_parser_las: tuple[float | None, ...] = ()  # in the order of the inputs


def listed(corrections: Corrections | None) -> tuple[Input, ...]:
    """Return one input or several as a tuple. A list of `conllu.TokenList` is one."""
    given: Any = corrections
    if given is None:
        return ()
    if isinstance(given, list | tuple) and not hasattr(given, "to_tree"):
        return (given,) if given and hasattr(given[0], "to_tree") else tuple(given)
    return (given,)


def read_all(
    files: Sequence[Input], encoding: str | None
) -> tuple[list[list[CheckedSentence]], list[str]]:
    """Return each file's sentences, a folder's files in the order of their names, and warnings."""
    sources, warnings = annotated_sources(files, "corrections", encoding)
    read = list(map(read_corrections, sources))
    warnings += [line for _, lines in read for line in lines]
    return [sentences for sentences, _ in read], warnings


def refuse_as_parsers(parsers: Sequence[Source], hint: str = _REPEAT_THE_OPTION) -> None:
    """Raise an error if a corrections file is among the parsers.

    After `--corrections *.conllu`, all files but the first would vote, and not be held.
    If every input is such a file, they are people's answers, being compared or merged.
    """
    answers = [source for source in parsers if _holds_answers(source)]
    if 0 < len(answers) < len(parsers):
        cause = "this is a corrections file, but it is given as a parser's output"
        otherwise = "To let it vote, delete its `# sentence_number` and `# depagg_answers` lines."
        raise DepaggError(cause, f"{hint} {otherwise}", answers[0].file)


def _holds_answers(source: Source) -> bool:
    """Whether a file, or the first of a folder, was written by the page or by `--review-file`.

    Both number the sentences. Older pages leave out all tags, and review files mark doubts.
    """
    if is_folder(source):
        source = shards_of([source], 1)[0].corpus.sources[0]
    survey = source.survey()
    facts = survey.dialect.facts
    if survey.holds_answers:
        return True
    return survey.numbers_sentences and (facts.filled <= {MISC} or "Doubt" in facts.misc_keys)
