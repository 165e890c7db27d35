"""Score the built-in parser alone, on the gold's words of each panel."""

import time
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from depagg.conll.column import FEATS, UPOS, Column
from depagg.evaluation.judge import universal_features
from depagg.learning.analysis import Lesson
from depagg.learning.parser import SHIPPED, Parser
from depagg.learning.teacher import folds_of
from depagg.learning.training import cross_trained
from depagg.learning.tuning import Pupil
from depagg.merging.decode import best_tree
from scripts.builtin import data
from scripts.panels import find_panels
from scripts.reporting import RESULTS, ResultTable, publish
from scripts.scoreboard.truth import read_whole
from scripts.training.folds import language

_LEAST_ARC = 1e-4  # which is worth decoding
_N_BINS = 10


class Figures(NamedTuple):
    las: float
    uas: float
    upos: float
    feats: float
    confidence: float
    calibration_error: float


def figures(parser: Parser, lesson: Lesson) -> Figures:
    """Return percentages for the trees with the highest expected LAS."""
    analysis, truth = lesson
    opinion = parser.opinion(analysis.table)
    arcs, tree = opinion.arcs(_LEAST_ARC), []
    by_sentence = np.searchsorted(arcs.word, analysis.table.sentences)
    for at, (first, stop) in enumerate(pairwise(analysis.table.sentences.tolist())):
        word, head, _, chance = arcs.take(slice(*by_sentence[at : at + 2])).shifted(-first)
        choices = list(zip((-chance).tolist(), word.tolist(), head.tolist(), strict=True))
        tree += [x + first * (x >= 0) for x in best_tree(choices, stop - first, one_root=True)]
    word, head = np.arange(analysis.n_words), np.array(tree)
    relations = opinion.chances_of_relations(word, head)
    labels = Column.of(opinion.classes.relations)[relations.argmax(axis=1)]
    confidence = opinion.chance_of_head(word, head) * relations.max(axis=1)
    has_head = head == truth.head
    right = has_head & (labels.hashes == truth.relations.hashes)
    has_tag = opinion.likeliest_tags.hashes == truth.columns[UPOS].hashes
    own, gold = (
        x.map(universal_features) for x in (opinion.likeliest_features, truth.columns[FEATS])
    )
    by_bin = np.bincount((confidence * _N_BINS).astype(int), confidence - right)
    means = np.mean([right, has_head, has_tag, own.hashes == gold.hashes, confidence], axis=1)
    return Figures(*100 * means, 100 * np.abs(by_bin).sum() / len(word))


def trained(pupil: Pupil, lesson: Lesson) -> Parser:
    fold = folds_of(lesson.truth.has_any, lesson.truth.sentence)
    return cross_trained(pupil, lesson, fold, None)[0]


def after_tuning(parser: Parser, lesson: Lesson) -> list[float]:
    """Return the LAS on a text's second half after its first words, and the time for 1,000."""
    starts, half = lesson.analysis.table.sentences[:-1], lesson.analysis.n_words // 2
    test, scores, seconds = lesson.of_sentences(starts >= half), [], {}
    for n_words in 200, 1000, half:
        began = time.process_time()
        taught = trained(parser, lesson.of_sentences(starts < min(n_words, half)))
        seconds[n_words] = time.process_time() - began
        scores.append(figures(taught, test).las)
    new = trained(parser.encoder, lesson.of_sentences(starts < min(1000, half)))
    return [figures(parser, test).las, *scores, figures(new, test).las, seconds[1000]]


@click.command(help=__doc__)
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--parser", "file", type=click.Path(exists=True, path_type=Path), default=SHIPPED)
@click.option("--only", metavar="TEXT", multiple=True, help="In the panels' paths.")
@click.option("--words", type=click.IntRange(1), default=4000, help="From each text's start.")
@click.option("--tune", is_flag=True, help="Tune on each whole text's first words instead.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(panels, file, only, words, tune, out) -> None:
    parser, rows = Parser(file.read_bytes()), []
    for panel in find_panels(panels):
        if any(text in panel.name for text in only or [""]):
            gold = read_whole(panel.gold)
            lesson = data.encoded(gold if tune else data.first_words(gold, words))
            found = after_tuning(parser, lesson) if tune else figures(parser, lesson)
            is_seen = language(panel.name) in parser.languages
            rows.append([panel.name, "seen" if is_seen else "unseen", *map(float, found)])
    if tune:
        name, title = "builtin-tuned", "LAS of the built-in parser on each text's second half"
        header = ["untuned", "200 words", "1,000", "half", "from nothing, 1,000", "s for 1,000"]
    else:
        name, title = "builtin", "The built-in parser alone, on the gold's words"
        header = ["LAS", "UAS", "UPOS", "UFeats", "confidence", "calibration error"]
    publish(ResultTable(name, title, ["panel", "language", *header], rows, decimals=1), out)


if __name__ == "__main__":
    main()
