"""Merge several dependency parsers into one better parse, with no labelled data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from depagg._version import __version__ as __version__
from depagg.errors import DepaggError

if TYPE_CHECKING:
    from depagg.api.aggregate import AggregateResult, aggregate
    from depagg.api.apply import ApplyResult, apply
    from depagg.api.check import CheckResult, check
    from depagg.api.evaluate import evaluate
    from depagg.api.fit import fit
    from depagg.api.learnt import LearningReport
    from depagg.api.merge import merge
    from depagg.api.model import Model
    from depagg.api.parsers import ParserRating
    from depagg.api.rank import Ranking, rank
    from depagg.api.result import MergeResult
    from depagg.evaluation.scores import Evaluation, SystemScore
    from depagg.review.suspects import Suspect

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
    "Suspect",
    "SystemScore",
    "aggregate",
    "apply",
    "check",
    "evaluate",
    "fit",
    "merge",
    "rank",
]

# Imported on first use, so that `depagg --help` does not wait for numpy.
_HOMES = {
    "AggregateResult": "api.aggregate",
    "ApplyResult": "api.apply",
    "CheckResult": "api.check",
    "Evaluation": "evaluation.scores",
    "LearningReport": "api.learnt",
    "MergeResult": "api.result",
    "Model": "api.model",
    "ParserRating": "api.parsers",
    "Ranking": "api.rank",
    "Suspect": "review.suspects",
    "SystemScore": "evaluation.scores",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'depagg' has no attribute {name!r}")
        return getattr(import_module(f"depagg.{_HOMES.get(name, f'api.{name}')}"), name)
