"""Train the networks that join the built-in parser with a merge: shipped, and for each fold.

They learn from the shipped parser, and from one that has not seen the panels' languages.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click
import numpy as np

from depagg.learning.parser import Parser
from depagg.merging import joining
from depagg.merging.comparison import Comparison
from depagg.merging.joining import CELL_NETWORKS, Joining
from depagg.merging.networks import Features, Weights
from scripts.builtin.cases import Case, cases_of
from scripts.panels import PanelFiles, find_panels
from scripts.side_by_side import run_panels
from scripts.training import folds
from scripts.training.disputes import as_scored
from scripts.training.learning import with_networks
from scripts.training.main import ALL, held_out_by
from scripts.training.optimiser import Design, Examples
from scripts.training.tasks import Task

TASKS = {
    "several": Task(Design(62, nobody=True, epochs=1, decay=0.3, prior={"merge": 1.0}), 1200),
    "one": Task(Design(62, nobody=True, epochs=1, decay=0.3, prior={"merge": 1.0}), 1200),
    "alone": Task(Design(14, nobody=True, epochs=2, prior={"own": 1.0}), 2000),
    "tags": Task(Design(14, nobody=True, epochs=2), 200),
    "feats": Task(Design(14, nobody=True, epochs=2), 200),
}
# The features of a whole text are blurred this much, or a network would learn texts by them.
_BLUR = 0.2
# Harm weighs more than gain, so a lone parser that is this far ahead gives twice the examples.
_FAR_AHEAD = 0.15

Taught = list[tuple[str, Examples]]  # for each, the network that it is for


def examples_of(case: Case, parser: Parser, seed: Sequence[int]) -> Taught:
    """Return a sample of a case's words for each network, with the features that a merge gives."""
    merge, random = case.merge, np.random.default_rng(seed)
    opinion = case.opinion_of(parser)
    comparison = Comparison(Joining.fit(merge, opinion), merge, opinion)

    lead = case.accuracy_of(merge) - case.accuracy_of(comparison.builtin.analysis)
    importance = 2 if len(merge.voters) == 1 and lead > _FAR_AHEAD else 1

    def sample(name: str, features: Features, word: np.ndarray, right: np.ndarray) -> Taught:
        share = importance * TASKS[name].words / len(np.unique(word))
        kept = np.flatnonzero((random.random(merge.n_words) < share)[word])
        features = {x: values[kept] for x, values in features.items()}
        for blurred in [x for x in features if x.startswith("text_")]:
            noise = random.normal(0, _BLUR, merge.n_words)
            features[blurred] = features[blurred] + noise[word[kept]]
        return [(name, Examples.of(features, word[kept], right[kept]))] if len(kept) else []

    word, head, relation, _ = comparison.arcs
    right = (head == case.gold.head[word]) & (relation == case.gold_relation[word])
    taught = sample(comparison.arc_network, comparison.of_arcs(), word, right)
    for column, name in CELL_NETWORKS.items():
        word, sides = comparison.disputed(column), (merge, comparison.builtin.analysis)
        gold = as_scored(case.gold.columns[column][word], column)
        merges, own = (as_scored(side.columns[column][word], column) == gold for side in sides)
        if (is_decided := merges != own).any():
            word = word[is_decided]
            taught += sample(name, comparison.of_cells(column, word), word, own[is_decided])
    return taught


def examples_of_cases(cases: Sequence[Case], stranger: Parser, seed: int) -> Taught:
    """Return one panel's examples. In a language that only one parser knows, they take turns."""
    shipped, taught = Parser.shipped(), []
    for at, case in enumerate(cases):
        code = folds.language(case.panel)
        is_new = code in shipped.languages and code not in stranger.languages
        taught += examples_of(case, stranger if is_new and at % 3 == 1 else shipped, [seed, at])
    return taught


def _examples_of_panel(name: str, files: PanelFiles, stranger: Path, seed: int) -> Taught:
    return examples_of_cases(cases_of(name, files, seed), Parser(stranger.read_bytes()), seed)


def learn(by_panel: dict[str, Taught], fold_of: dict[str, int], seed: int) -> dict[str, Weights]:
    examples = defaultdict(list)
    for panel, taught in by_panel.items():
        for name, part in taught:
            examples[name].append((panel, part))
    held_out = held_out_by(fold_of)
    return with_networks(dict.fromkeys(held_out, Weights({}, {})), held_out, TASKS, examples, seed)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--panels", metavar="DIR", required=True, help="Folders with gold.* and systems/*.")
@click.option("--stranger", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--seed", type=int, default=0)
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to read at once.")
def main(panels: str, stranger: Path, seed: int, jobs: int) -> None:
    found = {panel.name: panel for panel in find_panels(panels)}
    if not panels or not found:
        raise click.ClickException("no panel found. Give PANELS=DIR.")
    by_panel = run_panels(partial(_examples_of_panel, stranger=stranger, seed=seed), found, jobs)
    fold_of = folds.assign_folds(list(found))
    for name, weights in learn(by_panel, fold_of, seed).items():
        path = joining.SHIPPED if name == ALL else folds.folder() / f"joining-{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(weights.to_json())
        click.echo(f"Wrote {path}", err=True)
    folds.write_index(fold_of)


if __name__ == "__main__":
    main()
