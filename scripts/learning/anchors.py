"""What the learner is compared with. Scores that do not depend on its code are kept on disk."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from depagg.conll.parse import FORM
from depagg.fitting.examples import Lesson
from depagg.learning.analysis import Analysis, Annotation
from depagg.learning.probe import fit_probe
from depagg.learning.properties import Spelling, WordProperties
from depagg.learning.regression import N_FOLDS
from depagg.learning.steps import ArcStep, ColumnStep, Mixture
from depagg.ud.labels import TAGS
from scripts.learning.texts import Text

_IN_RELEASE = """
import json, sys, depagg
files, options = json.loads(sys.argv[1])
depagg.merge(files, "-", skip_invalid=True, to="conllu", **options)
"""


def remembered(folder: Path, key: str, measure: Callable[[], float | None]) -> float | None:
    """Return a figure from its file in this folder, or measure and save it."""
    path = folder / "anchors" / f"{key.replace('/', '-')}.json"
    if not path.is_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def udpipe_las(text: Text, n_words: int) -> float:
    """Return the second half's LAS for UDPipe 1, trained from nothing on the first words."""
    from scripts import udpipe

    parse = udpipe.parse_words(udpipe.train(text.opening(n_words)), text.bare_words)
    return text.marks(parse, text.half).las


def probe_las(words: Analysis, truth: Annotation, n_words: int, half: int) -> float:
    """Return that of an encoder's probe alone, with each word's best arc. `words` has vectors."""
    starts, words = words.sentences[:-1], words.with_relations(truth.relations.distinct()[0])
    taught, text = (
        Lesson(words, truth).of_sentences(x) for x in (starts < n_words, starts >= half)
    )
    analysis = replace(taught.analysis, fold=np.arange(n_words) * N_FOLDS // n_words)
    alone = Mixture(0.0, (), [fit_probe(analysis, taught.truth, None).averaged()], [1.0])
    analysis, spelling = text.analysis, Spelling(text.analysis.columns[FORM])
    for step in (
        ColumnStep("tag", sorted(TAGS), alone),
        ArcStep(("NOUN", "VERB", "PROPN", "ADJ"), alone, alone),
    ):
        analysis = step(WordProperties(analysis, spelling))
    return 100 * float(text.truth.right_arcs(analysis).mean())


def release_las(text: Text, n_words: int, checkout: Path) -> float | None:
    """Return that of an older depagg on the gold's words, or None if it refuses them.

    Its shipped weights have seen the panel, so only its gains compare with ours.
    """
    with tempfile.TemporaryDirectory() as folder:
        files = {"segmentation": text.bare_words}
        files |= {"corrections": text.opening(n_words)} if n_words else {}
        for name, content in files.items():
            Path(folder, name).write_text(content, encoding="utf-8")
        job = list(map(str, text.systems)), {x: str(Path(folder, x)) for x in files}
        command = [sys.executable, "-c", _IN_RELEASE, json.dumps(job)]
        run = subprocess.run(command, capture_output=True, cwd=checkout)
    if run.returncode and b"DepaggError" not in run.stderr:
        raise RuntimeError(run.stderr.decode())
    return None if run.returncode else text.marks(run.stdout.decode(), text.half).las
