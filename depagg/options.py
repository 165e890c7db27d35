"""Every option, declared once. A keyword, its flag, its help and its checks all come from here.

To add an option, declare it in the class of the commands that take it, and read it from `Options`
where it is used. The small classes exist so that each function has only its own keywords; a new
command inherits from those that it shares. This module imports no numpy, so that
`depagg --help` is quick.
"""

# ruff: noqa: RUF009 (`option` returns a dataclass field)

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import IO, TYPE_CHECKING, Any

from depagg.errors import DepaggError, quote

Readable = str | os.PathLike[str] | IO[str] | IO[bytes]
Writable = Readable
if TYPE_CHECKING:
    from conllu import TokenList

    from depagg.api.fit import Model
    from depagg.conll.objects import Document

    Input = Readable | Iterable[TokenList] | Document | Iterable[Document]
    Inputs = Sequence[Input] | Mapping[str, Input]
else:
    Input = Inputs = Model = Any

# Called with a stage's name, the steps done, and their total if it is known.
Progress = Callable[[str, int, int | None], None]

TRAINED = "trained"
PAPER_METHODS = ("vote", "independent", "independent-observed", "exchangeable")
TABLE_METHODS = ("families", *PAPER_METHODS)  # those that need only votes, not words and trees
METHODS = (TRAINED, *TABLE_METHODS)
TYPED_METHODS = (TRAINED, "families", "exchangeable")
TYPINGS = ("none", "root", "length", "root,length", "label", "upos", "auto")
FORMATS = ("conllu", "conllx", "conll09", "conllu-plus", "malt-tab", "corenlp")
_DEFAULT_REVIEWED = 200  # words or sentences
_MOST_REVIEWED = 10_000

# The headings of a command's help, in their order.
HEADINGS = (
    PARSING := "Parsing text",
    OUTPUT := "Output",
    INPUT := "Input",
    MODEL := "Model",
    CONFIDENCE := "Confidence",
    BY_HAND := "Checking by hand",
    SCALE := "Large texts",
    REPORT := "Report",
    OTHER := "Other options",
    PAPER := "The paper's models, for experiments",
)


@dataclass(frozen=True)
class Option:
    """All that is declared of an option, but for its name and its type."""

    heading: str | None  # None if the option has no flag
    help: str
    default: Any = None  # True or False makes a switch
    choices: Sequence[str] = ()
    limits: tuple[float, float] | None = None  # of a number, which is whole if they are ints
    reads: bool = False  # it names an input
    writes: bool = False  # it names an output
    picks: bool = False  # it names one of the parsers' files, and so adds no input
    repeats: bool = False  # it takes one value or several
    needs: Sequence[str] = ()  # it does nothing without one of these, if its command takes any
    keeps_none: bool = False  # None is a value like any other, and does not ask for the default
    metavar: str | None = None
    flag: str | None = None  # if it is not the keyword with dashes
    short_flag: str | None = None
    noun: str | None = None  # what a message calls one of the choices, if not the keyword

    @property
    def is_file(self) -> bool:
        return self.reads or self.writes or self.picks

    @property
    def full_help(self) -> str:
        """The help, with the choices and the default."""
        sentences = [self.help]
        if self.choices:
            sentences.append(f"One of {' | '.join(self.choices)}.")
        if self.default is True:
            sentences.append("On by default.")
        elif self.default and "default" not in self.help:
            sentences.append(f"The default is {self.default}.")
        return " ".join(sentences)


def option(heading: str | None, help: str, **details: Any) -> Any:
    """Declare a field as an option. `details` are the other fields of `Option`."""
    declared = Option(heading, help, **details)
    return field(default=declared.default, metadata={"option": declared})


def options_of(keywords: type[Any]) -> dict[str, Option]:
    """The options that a class declares or inherits, by their keywords."""
    return {each.name: each.metadata["option"] for each in fields(keywords) if each.metadata}


def flag_of(keyword: str, declared: Option | None = None) -> str:
    """How an option is typed on the command line."""
    return declared.flag if declared and declared.flag else f"--{keyword.replace('_', '-')}"


def negated(flag: str) -> str:
    """Return the flag that turns off a switch which is on by default."""
    return f"--no-{flag.removeprefix('--')}"


# Options that several commands take.


@dataclass(frozen=True, kw_only=True)
class _Encoding:
    encoding: str | None = option(
        INPUT,
        "The character encoding of files that are not Unicode, such as latin-1.",
        metavar="NAME",
    )


@dataclass(frozen=True, kw_only=True)
class _Progress:
    progress: Progress | None = option(
        None, "Called with a stage's name, the steps done, and their total if it is known."
    )


@dataclass(frozen=True, kw_only=True)
class _Parses(_Progress, _Encoding):
    format: str | None = option(
        INPUT, "The format of the parsers' files, if depagg guesses it wrongly.", choices=FORMATS
    )
    skip_invalid: bool = option(
        INPUT,
        "Skip a parser's malformed lines and sentences, rather than stop at them.",
        default=False,
    )
    label_map: Readable | Mapping[str, str] | None = option(
        INPUT,
        "Rename the parsers' relations first, by a file with lines such as `dobj obj`.",
        reads=True,
    )


@dataclass(frozen=True, kw_only=True)
class _Encoder:
    builtin: bool = option(
        MODEL,
        "Add depagg's own UD parser, for any language, as a second opinion. It needs no "
        "annotation, but does need `pip install '.[encoder]'` and a 1.1 GB download.",
        default=False,
    )
    encoder: str | os.PathLike[str] | None = option(
        MODEL,
        "Also train a parser on your annotation, with this Hugging Face model or folder, such as "
        "FacebookAI/xlm-roberta-base. NAME@REVISION names a branch, tag or commit.",
        metavar="NAME",
    )


@dataclass(frozen=True, kw_only=True)
class _Rating(_Parses):
    segmentation: Input | None = option(
        INPUT, "Take the words and sentences from this file.", reads=True
    )
    keep_all: bool = option(
        INPUT, "Also keep the sentences that fewer than half of the files have.", default=False
    )
    scheme: Input | None = option(
        INPUT,
        "Follow the annotation scheme of this parser's file or --treebank; or `ud` for Universal "
        "Dependencies. By default UD, if any parser follows it.",
        picks=True,
    )
    method: str = option(
        PAPER, "The model that chooses the arcs.", default=TRAINED, choices=METHODS
    )
    labelled: Input | None = option(
        MODEL,
        "Learn from correct trees for a random sample of this text. They are not copied into the "
        "output.",
        reads=True,
    )
    corrections: Input | Sequence[Input] | None = option(
        MODEL,
        "A file or folder of what people have checked in this text. It is written as given, and "
        "learnt from.",
        reads=True,
        repeats=True,
    )
    treebank: Input | Sequence[Input] | None = option(
        MODEL,
        "Learn from other annotated text in a file or a folder, such as a training set.",
        reads=True,
        repeats=True,
    )


@dataclass(frozen=True, kw_only=True)
class _Scorer:
    scorer: str | None = option(
        REPORT,
        "Whose rules to score by: ud ignores subtypes of relations, and conll06 punctuation. By "
        "default ud for CoNLL-U gold, and conll07 otherwise.",
        choices=("ud", "conll07", "conll06"),
        needs=["gold", "agreement"],
    )


@dataclass(frozen=True, kw_only=True)
class _Gold:
    gold: Input | None = option(
        REPORT, "Also score against these correct trees. That changes nothing else.", reads=True
    )


@dataclass(frozen=True, kw_only=True)
class _Breakdowns:
    by: str | Iterable[str] = option(
        REPORT,
        "Also give the results for each relation, by the arc's length, or for roots.",
        default=(),
        choices=("label", "length", "root"),
        repeats=True,
        noun="breakdown",
    )


@dataclass(frozen=True, kw_only=True)
class _Page:
    html: Writable | None = option(
        BY_HAND,
        "Write a web page on which you check the doubtful words, and save your answers.",
        writes=True,
    )


# Each command's options.


@dataclass(frozen=True, kw_only=True)
class FitKeywords(_Encoder, _Rating):
    weights: Readable | Mapping[str, float] | None = option(
        MODEL, "Each parser's known LAS, from a file with lines such as `stanza 89.7`.", reads=True
    )
    types: str = option(
        PAPER,
        "Rate the parsers separately for each type of arc.",
        default="none",
        choices=TYPINGS,
        noun="typing",
    )
    length_threshold: int = option(
        PAPER,
        "The longest arc, in words, that --types length counts as short.",
        default=3,
        limits=(1, 100_000),
    )
    type_map: Readable | Mapping[str, str] | None = option(
        PAPER,
        "Your own types of arc, from a file with a relation and its type on each line.",
        reads=True,
    )


@dataclass(frozen=True, kw_only=True)
class MergeKeywords(_Scorer, _Gold, _Page, FitKeywords):
    model: Model | Readable | None = option(
        MODEL,
        "Use a model that `fit` saved. Corrections are then written, but not learnt from.",
        reads=True,
    )
    keep_arcs: bool = option(
        INPUT,
        "Keep the heads and relations that the --segmentation file has.",
        default=False,
        needs=["segmentation"],
    )
    to: str | None = option(
        OUTPUT,
        "The output's format. By default conllu, if any parser's file is CoNLL-U.",
        choices=("conllu", "conllx"),
        noun="output format",
    )
    valid: bool = option(
        OUTPUT,
        "Change as little as needed so that every sentence obeys UD's universal rules.",
        default=False,
    )
    decode: str = option(
        PAPER,
        "Write the best tree, or each word's best arc even if they make no tree.",
        default="tree",
        choices=("tree", "word"),
        noun="decoding",
        keeps_none=True,
    )
    roots: str = option(
        OUTPUT,
        "How many roots a sentence may have. auto gives UD one, and otherwise follows the parsers.",
        default="auto",
        choices=("auto", "one", "many"),
        keeps_none=True,
    )
    keep_columns: Input | None = option(
        OUTPUT, "Copy LEMMA, UPOS, XPOS and FEATS from this parser's file.", picks=True
    )
    confidence: bool = option(
        CONFIDENCE,
        "Write the chance that each arc is right in MISC, and each sentence's mean in a comment.",
        default=False,
    )
    confidence_table: Writable | None = option(
        CONFIDENCE, "Write a TSV table of each word's confidence and second-best arc.", writes=True
    )
    min_confidence: float | None = option(
        CONFIDENCE,
        "Keep only the sentences with at least this confidence, from 0 to 1.",
        limits=(0.0, 1.0),
    )
    rejected: Writable | None = option(
        CONFIDENCE,
        "Write the sentences that --min-confidence leaves out to this file.",
        writes=True,
        needs=["min_confidence"],
    )
    min_word_confidence: float | None = option(
        CONFIDENCE,
        "Write _ for the HEAD and DEPREL of words with a lower confidence.",
        limits=(0.0, 1.0),
    )
    review_file: Writable | None = option(
        BY_HAND,
        "Write the doubtful sentences as CoNLL-U, to edit for --corrections. "
        "A sentence counts once you change it, or mark it as read.",
        writes=True,
    )
    review: int | None = option(
        BY_HAND,
        "How many words the page asks about, and the most sentences that it or --review-file "
        f"holds. By default {_DEFAULT_REVIEWED}.",
        limits=(0, _MOST_REVIEWED),
    )
    review_by: str = option(
        BY_HAND,
        "Whether the page asks about single words or whole sentences.",
        default="word",
        choices=("word", "sentence"),
        noun="unit of review",
    )
    part: str = option(
        BY_HAND,
        "Share the checking among annotators: 2/3 gives the second of three sentences that the "
        "others never get.",
        default="1/1",
        metavar="K/N",
    )
    jobs: int | None = option(
        SCALE,
        "How many processes to use. By default the command uses all cores for a large text; "
        "Python uses one, or all with None.",
        default=1,
        limits=(1, 1024),
        keeps_none=True,
        short_flag="-j",
    )
    scheduler: str | None = option(SCALE, "Run on this Dask cluster.", metavar="ADDRESS")


@dataclass(frozen=True, kw_only=True)
class TextKeywords:
    parser: str | Sequence[str] | None = option(
        PARSING,
        "Run spacy:MODEL, stanza:LANGUAGE, udpipe:FILE, or NAME='COMMAND' for a program that "
        "reads text and prints CoNLL.",
        repeats=True,
        metavar="PARSER",
    )
    lines: bool = option(PARSING, "Each line of the text is a sentence.", default=False)
    parses: str | os.PathLike[str] | None = option(
        PARSING,
        "Keep the parsers' own output in this folder, so that no text is parsed twice. By default "
        "it is kept beside a merge's output.",
        metavar="DIR",
    )


@dataclass(frozen=True, kw_only=True)
class ParseKeywords(MergeKeywords, TextKeywords):
    pass


@dataclass(frozen=True, kw_only=True)
class FitTextKeywords(FitKeywords, TextKeywords):
    pass


@dataclass(frozen=True, kw_only=True)
class RankKeywords(_Scorer, _Gold, _Breakdowns, _Encoder, _Rating):
    agreement: bool = option(
        REPORT,
        "Also show how often each pair of files agrees, and Krippendorff's alpha.",
        default=False,
    )


@dataclass(frozen=True, kw_only=True)
class EvaluateKeywords(_Scorer, _Breakdowns, _Parses):
    convert: bool = option(INPUT, "Convert spaCy's English trees to UD first.", default=False)
    confusions: bool = option(
        REPORT,
        "Split the errors into head and relation, and list the relations most confused.",
        default=False,
    )
    seed: int = option(
        REPORT, "The random seed of the test that gives p.", default=0, limits=(0, 2**63)
    )


@dataclass(frozen=True, kw_only=True)
class CheckKeywords(_Page, _Encoder, _Parses):
    other_treebank: Input | Sequence[Input] | None = option(
        MODEL,
        "Also learn what is usual from this other annotated text, a file or a folder.",
        reads=True,
        repeats=True,
        flag="--treebank",
    )
    top: int = option(REPORT, "How many arcs to list.", default=100, limits=(1, _MOST_REVIEWED))
    rules: bool = option(
        REPORT, "List first the words that break one of UD's universal rules.", default=True
    )


@dataclass(frozen=True, kw_only=True)
class ApplyKeywords(_Encoding):
    pass


@dataclass(frozen=True, kw_only=True)
class ReleaseKeywords(_Encoding):
    pass


@dataclass(frozen=True, kw_only=True)
class Options(ParseKeywords, RankKeywords, EvaluateKeywords, CheckKeywords):
    """The options of any command on parses. Those that it does not take have their defaults."""

    # These are not keywords. `corpus` fills them in from other options, once the inputs are open.
    renames: Mapping[str, str] = field(default_factory=dict)  # `label_map`, read
    label_types: Mapping[str, str] | None = None  # `type_map`, read
    accuracies: Mapping[str, float] | None = None  # `weights`, from 0 to 1, by the parsers' names
    kept_input: int | None = None  # `keep_columns`, as a place in the model's order of inputs

    @classmethod
    def checked(cls, values: Mapping[str, Any], keywords: type[Any] = MergeKeywords) -> Options:
        """The options from a command's keywords. Refuses wrong values and combinations.

        `valid` also sets `roots`.
        """
        given = _checked_values(keywords, values)
        options = cls(**given)
        if issubclass(keywords, _Rating):
            _check_fitting(options, given)
        if options.builtin and options.encoder is not None:
            hint = "Leave out --encoder, unless that model knows the language far better."
            raise DepaggError("--builtin has its own encoder, and takes no other", hint)
        _read_part(options.part)  # only to refuse a malformed one
        if options.valid:
            _refuse_conflicts_with_valid(options)
            options = replace(options, roots="one")
        return options

    def for_workers(self) -> Options:
        """A copy that can be pickled. Of an input or output it says only that one was given."""
        names = [name for name, each in options_of(Options).items() if each.is_file]
        given: dict[str, Any] = {name: "given" for name in names if _is_set(getattr(self, name))}
        return replace(self, **given, progress=None)

    @property
    def reading(self) -> Reading:
        return Reading(self.format, self.encoding, self.skip_invalid)

    @property
    def files_read(self) -> list[Any]:
        """The inputs that options name, which no output may overwrite."""
        return files_read(Options, vars(self))

    @property
    def correction_files(self) -> tuple[Input, ...]:
        return listed(self.corrections)

    @property
    def treebank_files(self) -> tuple[Input, ...]:
        return listed(self.treebank) + listed(self.other_treebank)

    @property
    def takes_treebanks_scheme(self) -> bool:
        """Whether --scheme names a treebank, and not a parser's file."""

        def identity(origin: Input | None) -> object:
            return os.path.realpath(origin) if isinstance(origin, str | os.PathLike) else id(origin)

        return identity(self.scheme) in map(identity, self.treebank_files)

    @property
    def has_checked_words(self) -> bool:
        """Whether people have annotated some of the text, which must then be found in it."""
        return self.labelled is not None or bool(self.correction_files)

    @property
    def can_parse_alone(self) -> bool:
        """Whether something is given that may do without a parser."""
        is_taught = self.has_checked_words or bool(self.treebank_files)
        return is_taught or self.builtin or self.model is not None

    @property
    def breakdowns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(listed(self.by)))

    @property
    def filters(self) -> bool:
        """Whether doubtful sentences or arcs are left out."""
        return self.min_confidence is not None or self.min_word_confidence is not None

    @property
    def reviewed(self) -> int:
        """How many words are asked about, and the most sentences that are kept for review."""
        if self.review is not None:
            return self.review
        return 0 if self.html is None and self.review_file is None else _DEFAULT_REVIEWED

    @property
    def share(self) -> tuple[int, int]:
        """`part` as an annotator's number, from 1, and the number of annotators."""
        return _read_part(self.part)


@dataclass(frozen=True, kw_only=True)
class VoteOptions(_Progress, _Encoding):
    """The options of `aggregate`, whose input is a table of votes and not a parse."""

    task_column: str = option(INPUT, "The column of tasks.", default="task", metavar="NAME")
    worker_column: str = option(INPUT, "The column of workers.", default="worker", metavar="NAME")
    label_column: str = option(INPUT, "The column of labels.", default="label", metavar="NAME")
    wide: bool = option(
        INPUT, "The table has a row for each task, and a column for each worker.", default=False
    )
    ignore_columns: str | Iterable[Any] = option(
        INPUT,
        "Leave out this column of a --wide table, since it holds no worker's votes.",
        default=(),
        repeats=True,
        metavar="NAME",
        flag="--ignore-column",
    )
    missing: Any = option(
        INPUT, "A label that means no vote.", default=(), repeats=True, metavar="TEXT"
    )
    method: str = option(
        MODEL, "The model that chooses the labels.", default="exchangeable", choices=TABLE_METHODS
    )
    types: str = option(
        PAPER,
        "auto groups the labels on which the same workers are strong.",
        default="none",
        choices=("none", "auto"),
    )
    type_map: Readable | Mapping[Any, Any] | None = option(
        PAPER, "Your own groups, from a file with a label and its group on each line.", reads=True
    )
    n_categories: int | None = option(
        PAPER,
        "How many labels were possible, for the independent method. By default, those seen.",
        limits=(1, 2**63 - 1),
        flag="--categories",
    )
    gold: Readable | Mapping[Any, Any] | None = option(
        REPORT, "A file of tasks and their right labels, to score the result against.", reads=True
    )

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> VoteOptions:
        """The options from the keywords of `aggregate`. Refuses wrong values."""
        return cls(**_checked_values(cls, values))


@dataclass(frozen=True)
class Reading:
    """How to read an input. It travels with the input's `Source`."""

    format: str | None = None
    encoding: str | None = None
    skip_invalid: bool = False
    is_gold: bool = False  # people's annotation, not a parser's
    role: str = "native"  # what the merge does about its scheme; see `depagg.ud.schemes`
    cut_from: str | None = None  # "paragraph" or "line", if it was made from such plain text


def listed(given: Any) -> tuple[Any, ...]:
    """One value or several, as a tuple. A `conllu.TokenList`, or a list of them, is one value."""
    if given is None:
        return ()
    if isinstance(given, list | tuple) and not _is_token_list(given):
        return (given,) if given and _is_token_list(given[0]) else tuple(given)
    return (given,)


def _is_token_list(value: object) -> bool:
    return hasattr(value, "to_tree")  # which spares importing conllu


def files_read(keywords: type[Any], values: Mapping[str, Any]) -> list[Any]:
    """The inputs among the values of a class's options."""
    files: list[Any] = []
    for name, declared in options_of(keywords).items():
        if declared.reads and values.get(name) is not None:
            files += listed(values[name]) if declared.repeats else [values[name]]
    return files


def files_written(keywords: type[Any], values: Mapping[str, Any]) -> list[Any]:
    """The outputs among the values of a class's options."""
    names = [name for name, declared in options_of(keywords).items() if declared.writes]
    return [values[name] for name in names if values.get(name) is not None]


# Checks.

# The options of `fit` that still mean something beside a fitted model.
_GO_WITH_A_MODEL = {"segmentation", "keep_all", "corrections"}
_GO_WITH_A_MODEL |= {"format", "encoding", "skip_invalid", "progress"}


def _checked_values(keywords: type[Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Check each value against its declaration. Those that ask for the default are left out."""
    declared = options_of(keywords)
    given = {
        name: _checked_value(name, declared[name], value)
        for name, value in values.items()
        if value is not None or declared[name].keeps_none
    }
    for name, value in given.items():
        needed = [other for other in declared[name].needs if other in declared]
        if needed and _is_set(value) and not any(_is_set(given.get(other)) for other in needed):
            raise needing(flag_of(name, declared[name]), " or ".join(map(flag_of, needed)))
    return given


def _checked_value(name: str, declared: Option, value: Any) -> Any:
    """Return the value, with a switch as a bool, and any collection of choices as a tuple."""
    if isinstance(declared.default, bool):
        return bool(value)
    if declared.choices:
        is_several = declared.repeats and isinstance(value, Iterable) and not isinstance(value, str)
        chosen = tuple(value) if is_several else (value,)
        for one in chosen:
            if str(one) not in declared.choices:
                cause = f"unknown {declared.noun or name} {quote(str(one))}"
                raise DepaggError(cause, f"Choose from {', '.join(declared.choices)}.")
        return chosen if declared.repeats else value
    if declared.limits and value is not None:
        _check_number(flag_of(name, declared), value, *declared.limits)
    return value


def _check_number(flag: str, value: float, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low <= value <= high):
        hint = f"Give a number from {int(low):,} to {int(high):,}."
        raise DepaggError(f"{flag} is {value!r}", hint)
    if isinstance(low, int) and not isinstance(value, Integral):
        raise DepaggError(f"{flag} is {value!r}", "Give a whole number.")


def needing(flag: str, other: str) -> DepaggError:
    """The error for an option that would do nothing without another."""
    return DepaggError(f"{flag} needs {other}", f"Add it, or leave out {flag}.")


def _is_set(value: object) -> bool:
    """Whether a value asks for anything. The number 0 does."""
    is_empty = isinstance(value, list | tuple) and not value
    return value is not None and value is not False and not is_empty


def _check_fitting(options: Options, given: Mapping[str, Any]) -> None:
    """Refuse the options of a fit that do not go together. `given` are the user's keywords."""
    method, types = options.method, options.types
    fitting = options_of(FitKeywords).keys() - _GO_WITH_A_MODEL
    if options.model is not None and any(_is_set(given.get(name)) for name in fitting):
        hint = "Give --method, --labelled and other fitting options to `depagg fit` instead."
        raise DepaggError("--model is already fitted", hint)
    if options.keep_all and options.segmentation is not None:
        hint = "Leave one out: with --segmentation, the output has that file's sentences."
        raise DepaggError("--keep-all and --segmentation do not go together", hint)
    if "length_threshold" in given and "length" not in types:
        raise needing("--length-threshold", "--types length or root,length")
    if options.type_map is not None and types not in ("none", "label"):
        raise DepaggError("--type-map and --types both set the types", "Give one of them.")
    if (types != "none" or options.type_map is not None) and method not in TYPED_METHODS:
        hint = f"Leave the types out, or use --method {' or '.join(TYPED_METHODS)}."
        raise DepaggError(f"the method {method} has no types", hint)
    if (options.labelled is not None or options.weights is not None) and method in PAPER_METHODS:
        hint = "Leave out --method, or use --method families."
        raise DepaggError(f"the method {method} takes neither --labelled nor --weights", hint)
    if (options.treebank_files or options.encoder is not None) and method != TRAINED:
        cause = f"the method {method} takes neither --treebank nor --encoder"
        raise DepaggError(cause, "Leave out --method.")
    if options.builtin and method != TRAINED:
        raise DepaggError(f"the method {method} does not take --builtin", "Leave out --method.")
    if options.encoder is not None and not (options.has_checked_words or options.treebank_files):
        hint = "Add --corrections, --labelled or --treebank."
        raise DepaggError("--encoder has nothing to learn from", hint)
    if options.labelled is not None and options.weights is not None:
        raise DepaggError("--labelled and --weights both set the weights", "Give one of them.")


def _refuse_conflicts_with_valid(options: Options) -> None:
    """Refuse the options that rule out a valid treebank."""
    if options.to == "conllx":
        other, reason = "--to conllx", "is CoNLL-U"
    elif options.decode == "word":
        other, reason = "--decode word", "has trees"
    elif options.roots == "many":
        other, reason = "--roots many", "has one root in a sentence"
    elif options.min_word_confidence is not None:
        other, reason = "--min-word-confidence", "has an arc for every word"
    else:
        return
    cause = f"--valid cannot go with {other}, since a valid treebank {reason}"
    raise DepaggError(cause, "Leave out one of them.")


def _read_part(part: str) -> tuple[int, int]:
    written = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", str(part))
    if not written or not 1 <= int(written[1]) <= int(written[2]):
        hint = "Give an annotator's number and how many there are: 1/3, 2/3 or 3/3."
        raise DepaggError(f"--part is {quote(str(part))}", hint)
    return int(written[1]), int(written[2])
