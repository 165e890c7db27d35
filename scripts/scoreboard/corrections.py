"""What checking words gains, with the gold standing in for the person.

`make corrections PANELS=DIR`. The words are those that the page would ask, in its order.
"""

import io
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import numpy as np

import depagg
from depagg.conll.column import DEPREL, HEAD, LEMMA
from depagg.conll.table import Table
from depagg.conll.trees import ROOT
from depagg.corpus.inputs import OpenInputs
from depagg.corpus.merge import merge_inputs
from depagg.options import Options
from depagg.report.review import ReviewSentence, doubtful_sentences, rows_of, words_to_check
from scripts.panels import PanelFiles, find_panels
from scripts.reporting import RESULTS, Cell, Estimate, Panel, ResultTable, plot, publish
from scripts.scoreboard.subsets import ALL, SPREAD5, Row, read_reference, subsets_of
from scripts.scoreboard.truth import Marked, marked, read_whole
from scripts.side_by_side import run_panels
from scripts.training.folds import out_of_fold

BUDGETS = (10, 50, 100, 200, 500)

Asked = Sequence[tuple[ReviewSentence, int]]


@dataclass(frozen=True)
class Outcome:
    """Of one panel, after checking so many words. Gains and leads are in LAS."""

    wrong: float  # the percentage of the answers that changed their word
    unchecked_gain: float
    lead: float  # over the best parser, with the checked words scored as they were before
    whole_lead: float


def merge_to_check(systems: Sequence[Path], n_words: int) -> tuple[str, list[ReviewSentence]]:
    """Return the merged text, and the sentences of a page that asks about so many words."""
    options = Options(review=n_words, skip_invalid=True)
    with OpenInputs(systems, options) as opened:
        run = merge_inputs(opened, options, None, None)
    return run.text.decode(), doubtful_sentences(run.tally.review, n_words)


def answers(asked: Asked, merge: Marked, gold: Table) -> tuple[str, list[int]]:
    """Return the file that the page would save, and the gold words in it.

    A word is skipped if its true arc needs other tokens or breaks, which the page cannot give.
    """
    own_word = np.full(gold.n_words, -1)
    own_word[merge.gold_word[merge.gold_word >= 0]] = np.flatnonzero(merge.gold_word >= 0)
    by_sentence: dict[int, tuple[ReviewSentence, dict[str, list[str]]]] = {}
    answered = []
    for sentence, word_id in asked:
        first = int(merge.parse.sentences[sentence.number - 1])
        if (true := int(merge.gold_word[first + word_id - 1])) < 0:
            continue
        arcs = by_sentence.setdefault(sentence.number, (sentence, {}))[1]
        if gold.head[true] == ROOT:
            head = 0
            fits = not sentence.one_root or all(arc[0] != "0" for arc in arcs.values())
        else:
            head = own_word[gold.head[true]] - first + 1
            fits = gold.head[true] >= 0 and 0 < head <= len(sentence.words)
        if fits:
            arcs[str(word_id)] = [str(head), gold.columns[DEPREL][true]]
            answered.append(true)
    return "".join(_saved(*each) for each in by_sentence.values()), answered


def _saved(sentence: ReviewSentence, arcs: Mapping[str, list[str]]) -> str:
    rows = rows_of(sentence)
    for row in rows:
        row[LEMMA : DEPREL + 1] = ["_"] * (HEAD - LEMMA) + arcs.get(row[0], ["_", "_"])
    comments = f"# sentence_number = {sentence.number}", "# depagg_answers = 2"
    return "\n".join([*comments, *map("\t".join, rows), "", ""])


class Checking:
    """A merge, with out-of-fold weights, whose words a person checks one by one."""

    def __init__(self, name: str, gold: Table, systems: Sequence[Path]) -> None:
        self._name, self._gold, self._systems = name, gold, systems
        with out_of_fold(name):
            text, self._doubtful = merge_to_check(systems, gold.n_words)
        self.before = marked(gold, text)

    def asked_by_page(self, n_words: int) -> Asked:
        return words_to_check(self._doubtful, n_words)

    def least_confident(self, n_words: int) -> Asked:
        questions = words_to_check(self._doubtful)
        return sorted(questions, key=lambda question: question.word.confidence)[:n_words]

    def outcome(self, asked: Asked, best: float) -> Outcome:
        """Return what the answers gain. `best` is the best parser's LAS."""
        gold, before = self._gold, self.before
        saved, answered = answers(asked, before, gold)
        with out_of_fold(self._name):
            result = depagg.merge(self._systems, skip_invalid=True, corrections=io.StringIO(saved))
        after, counts = marked(gold, result.text), result.corrections
        checked = np.isin(np.arange(gold.n_words), answered)
        gain = after.las(gold, checked) - before.las(gold, checked)
        return Outcome(
            100 * counts.wrong_words / max(counts.checked_words, 1) if counts else 0.0,
            gain,
            before.las(gold) - best + gain * float(np.mean(~checked)),
            after.las(gold) - best,
        )


def measure(
    name: str,
    panel: PanelFiles,
    reference: Mapping[tuple[str, str], Row],
    budgets: Sequence[int],
    kind: str,
) -> dict[int, Outcome]:
    """By the number of words asked, from 0. Empty if the panel has no such subset."""
    gold = read_whole(panel.gold)
    parsers = {path: marked(gold, path).las(gold) for path in panel.systems}
    subsets = {each.kind: each.systems for each in subsets_of(name, parsers, reference, 0)}
    if kind not in subsets:
        return {}
    best = max(parsers[path] for path in subsets[kind])
    checking = Checking(name, gold, subsets[kind])
    lead = checking.before.las(gold) - best
    outcomes = {n: checking.outcome(checking.asked_by_page(n), best) for n in budgets}
    return {0: Outcome(0.0, 0.0, lead, lead), **outcomes}


def _summary(kind: str, runs: Mapping[str, Mapping[int, Outcome]]) -> ResultTable:
    rows: list[list[Cell]] = []
    for budget in next(iter(runs.values())):
        outcomes = [own[budget] for own in runs.values()]
        worst = min(runs, key=lambda name: runs[name][budget].unchecked_gain)
        rows.append(
            [
                budget,
                statistics.fmean(each.wrong for each in outcomes) if budget else None,
                Estimate.of(each.unchecked_gain for each in outcomes),
                runs[worst][budget].unchecked_gain,
                worst if budget else None,
                100 * statistics.fmean(each.lead > 0 for each in outcomes),
                Estimate.of(each.whole_lead for each in outcomes),
            ]
        )
    header = ["words asked", "wrong %", "gain on unchecked words", "least gain", "on"]
    header += ["panels ahead %", "lead, checked words included"]
    note = "Ahead: of the best parser, with the checked words scored as they were before."
    return ResultTable(
        f"corrections-{kind}", f"Checking words: {kind}, {len(runs)} panels", header, rows, [note]
    )


def _by_panel(kind: str, runs: Mapping[str, Mapping[int, Outcome]]) -> ResultTable:
    budgets = list(next(iter(runs.values())))[1:]
    rows: list[list[Cell]] = [
        [name, own[0].lead, *(own[budget].unchecked_gain for budget in budgets)]
        for name, own in runs.items()
    ]
    header = ["panel", "lead before", *(f"{budget} words" for budget in budgets)]
    return ResultTable(
        f"corrections-{kind}-panels", f"Gain on the unchecked words: {kind}", header, rows
    )


def _curves(kind: str, runs: Mapping[str, Mapping[int, Outcome]]) -> Panel:
    budgets = list(next(iter(runs.values())))
    series = {
        title: {
            n: statistics.fmean(getattr(own[n], field) for own in runs.values()) for n in budgets
        }
        for title, field in (("all words", "whole_lead"), ("checked words not counted", "lead"))
    }
    return Panel(f"{kind}: mean of {len(runs)} panels", series)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--only", metavar="TEXT", default="", help="Only panels with this in their path.")
@click.option("--subset", "kinds", multiple=True, default=(SPREAD5, ALL))
@click.option("--words", "budgets", type=click.IntRange(1), multiple=True, default=BUDGETS)
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to run at once.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(
    panels: Path, only: str, kinds: Sequence[str], budgets: Sequence[int], jobs: int, out: Path
) -> None:
    found = {panel.name: panel for panel in find_panels(panels) if only in panel.name}
    curves = []
    for kind in kinds:
        work = partial(
            measure, reference=read_reference(panels), budgets=sorted(budgets), kind=kind
        )
        if runs := {name: own for name, own in run_panels(work, found, jobs).items() if own}:
            publish(_by_panel(kind, runs), out)
            publish(_summary(kind, runs), out)
            curves.append(_curves(kind, runs))
    if not curves:
        raise click.ClickException("no panel has these subsets. Give PANELS=DIR.")
    plot("corrections", curves, "words checked", "LAS above the best parser", out)


if __name__ == "__main__":
    main()
