"""Corrections as users give them, and what the report says of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from depagg.annotations.read import read_corrections
from depagg.annotations.sentences import CheckedSentence
from depagg.conll.parse import MISC
from depagg.corpus.shards import is_folder
from depagg.corpus.sources import Input, Source, source_of
from depagg.errors import DepaggError
from depagg.options import Reading

if TYPE_CHECKING:
    Corrections = Input | Sequence[Input]
else:
    Corrections = Any

_REPEAT_THE_OPTION = "Repeat the option for each file: --corrections A --corrections B."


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
    """One input or several, as several. A list of `conllu.TokenList` is one."""
    given: Any = corrections
    if given is None:
        return ()
    if isinstance(given, list | tuple) and not hasattr(given, "to_tree"):
        return (given,) if given and hasattr(given[0], "to_tree") else tuple(given)
    return (given,)


def read_all(
    files: Sequence[Input], encoding: str | None
) -> tuple[list[list[CheckedSentence]], list[str]]:
    """Each file's sentences, and the warnings. No line of a person's work is ever skipped."""
    names = [f"corrections{number}" for number in range(1, len(files) + 1)]
    read = [
        read_corrections(source_of(file, name, Reading(encoding=encoding)))
        for file, name in zip(files, ["corrections"] if len(files) == 1 else names, strict=True)
    ]
    return [sentences for sentences, _ in read], [line for _, lines in read for line in lines]


def refuse_as_parsers(parsers: Sequence[Source], hint: str = _REPEAT_THE_OPTION) -> None:
    """After `--corrections *.conllu`, all files but the first would vote, and not be held.

    If every input is such a file, they are people's answers, being compared or merged.
    """
    answers = [source for source in parsers if not is_folder(source) and _holds_answers(source)]
    if 0 < len(answers) < len(parsers):
        cause = "this is a corrections file, but it is given as a parser's output"
        otherwise = "To let it vote, delete its `# sentence_number` lines."
        raise DepaggError(cause, f"{hint} {otherwise}", answers[0].file)


def _holds_answers(source: Source) -> bool:
    """Both writers number the sentences. The page leaves out tags; `--review-file` marks doubts."""
    survey = source.survey()
    facts = survey.dialect.facts
    return survey.numbers_sentences and (facts.filled <= {MISC} or "Doubt" in facts.misc_keys)
