"""The choices that the command line and the Python API share."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from numbers import Real

from depagg.errors import DepaggError, quote

TYPINGS = ("none", "root", "length", "root,length", "label", "upos", "auto")
DECODERS = ("tree", "word")
ROOTS = ("auto", "one", "many")
FORMATS = ("conllu", "conllx", "conll09", "conllu-plus", "malt-tab", "corenlp")
OUTPUT_FORMATS = ("conllu", "conllx")
SCORERS = ("ud", "conll07", "conll06")
BREAKDOWNS = ("label", "length", "root")
LENGTH_THRESHOLD = 3
REVIEWED_SENTENCES = 200
SUSPECTS = 100
MAX_REVIEWED_SENTENCES = 10_000

# Called with a stage's name, the steps done, and their total if it is known.
Progress = Callable[[str, int, int | None], None]


@dataclass(frozen=True)
class Reading:
    """How to read an input. It travels with the input's `Source`."""

    format: str | None = None
    encoding: str | None = None
    skip_invalid: bool = False
    is_gold: bool = False  # people's annotation, not a parser's
    role: str = "native"  # what the merge does about its scheme; see `depagg.ud.roles`

    def __post_init__(self) -> None:
        check_choice("format", self.format, FORMATS)


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value is not None and value not in list(choices):
        raise DepaggError(
            f"unknown {option} {quote(str(value))}", f"Choose from {', '.join(choices)}."
        )


def check_range(option: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not (isinstance(value, Real) and low <= value <= high):
        raise DepaggError(f"{option} is {value!r}", f"Give a number from {low:,} to {high:,}.")
