"""`evaluate`: score parses against gold."""

from __future__ import annotations

from dataclasses import dataclass

from depagg.api.base import Result, takes
from depagg.corpus.scoring import evaluate_inputs
from depagg.errors import count
from depagg.evaluation.scores import GoldScores
from depagg.options import EvaluateKeywords, Input, Inputs, Options
from depagg.report.scores import eval_summary


class Evaluation(GoldScores, Result):
    """The scores of one or more systems against the same gold."""

    @classmethod
    def of(cls, scores: GoldScores) -> Evaluation:
        return cls(**vars(scores))

    def __repr__(self) -> str:
        sizes = f"{count(len(self.systems), 'system')} on {count(self.gold_words, 'gold word')}"
        title = "best LAS" if len(self.systems) > 1 else "LAS"
        return f"<Evaluation: {sizes}, {title} {max(each.las for each in self.systems):.2f}>"

    _summary = staticmethod(eval_summary)


@dataclass(frozen=True)
class _EvaluateCall(EvaluateKeywords):
    gold: Input
    systems: Input | Inputs


@takes(_EvaluateCall)
def evaluate(gold: Input, systems: Input | Inputs, options: Options) -> Evaluation:
    """Score one system, or several, against gold.

    Args:
        gold: A path, an open file, a list of `conllu.TokenList` or a result of `merge`.
        systems: The same, or a list of them, or a dict that gives them names.
    """
    return Evaluation.of(evaluate_inputs(gold, systems, options))
