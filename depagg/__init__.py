"""Merge several dependency parsers into one better parse, with no labelled data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from depagg._version import __version__ as __version__
from depagg.errors import DepaggError

if TYPE_CHECKING:
    from depagg.api.aggregate import AggregateResult, aggregate
    from depagg.api.apply import ApplyResult, apply
    from depagg.api.check import CheckResult, check
    from depagg.api.evaluate import Evaluation, evaluate
    from depagg.api.fit import LearningReport, Model, fit
    from depagg.api.merge import MergeResult, merge
    from depagg.api.parse import parse
    from depagg.api.rank import Ranking, rank
    from depagg.api.ratings import ParserRating
    from depagg.api.release import ReleaseResult, release
    from depagg.evaluation.scores import SystemScore
    from depagg.report.suspects import Suspect

__all__ = [
    "AggregateResult",
    "ApplyResult",
    "CheckResult",
    "DepaggError",
    "Evaluation",
    "LearningReport",
    "MergeResult",
    "Model",
    "ParserRating",
    "Ranking",
    "ReleaseResult",
    "Suspect",
    "SystemScore",
    "aggregate",
    "apply",
    "check",
    "evaluate",
    "fit",
    "merge",
    "parse",
    "rank",
    "release",
]

# Imported on first use, so that `depagg --help` does not wait for numpy.
_MODULES = {
    "api.aggregate": ("AggregateResult", "aggregate"),
    "api.apply": ("ApplyResult", "apply"),
    "api.check": ("CheckResult", "check"),
    "api.evaluate": ("Evaluation", "evaluate"),
    "api.fit": ("LearningReport", "Model", "fit"),
    "api.merge": ("MergeResult", "merge"),
    "api.parse": ("parse",),
    "api.rank": ("Ranking", "rank"),
    "api.ratings": ("ParserRating",),
    "api.release": ("ReleaseResult", "release"),
    "evaluation.scores": ("SystemScore",),
    "report.suspects": ("Suspect",),
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"depagg.{module}"), name)
        raise AttributeError(f"module 'depagg' has no attribute {name!r}")
