"""The usual way to use an encoder: fine-tune all of it, with a biaffine head, on the first words.

This is the anchor for `--encoder`. It prints its LAS on the text's second half, and its time,
beside depagg's. Both work on the gold's words.
"""

import io
import os
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer

from depagg.conll.column import FORM
from depagg.conll.trees import ROOT
from depagg.learning.analysis import Lesson
from depagg.learning.hub import RECOMMENDED
from depagg.merging.decode import best_tree
from scripts.learning.texts import Text
from scripts.panels import find_panels, unpacked

_UNITS, _BATCH, _ENCODER_RATE, _HEAD_RATE = 256, 4, 5e-5, 2e-3


class Biaffine(nn.Module):
    def __init__(self, name: str, n_relations: int) -> None:
        super().__init__()
        self.tokenizer, self.encoder = (
            AutoTokenizer.from_pretrained(name),
            AutoModel.from_pretrained(name),
        )
        # A few sentences touch almost no row of the embeddings, which are most of the weights.
        self.encoder.get_input_embeddings().requires_grad_(False)
        size = self.encoder.config.hidden_size
        self.sides = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(size, 2 * _UNITS), nn.ReLU(), nn.Dropout(0.3)
        )
        self.arc, self.label = nn.Linear(_UNITS, _UNITS), nn.Linear(3 * _UNITS, n_relations)

    def forward(self, sentences):
        """Yield each sentence's (words, 1 + words) scores for heads, and a labeller."""
        batch = self.tokenizer(
            sentences, is_split_into_words=True, padding=True, return_tensors="pt"
        )
        for row, states in enumerate(self.encoder(**batch).last_hidden_state):
            word = torch.tensor([-1 if x is None else x for x in batch.word_ids(row)]) + 1
            word[1:][word[1:] == 0] = -1
            pooling = (word == torch.arange(len(sentences[row]) + 1)[:, None]).float()
            own, heads = self.sides(pooling @ states / pooling.sum(1, True).clamp(min=1)).chunk(
                2, 1
            )

            def labels(head, own=own[1:], heads=heads):
                return self.label(torch.cat([own, heads[head], own * heads[head]], 1))

            yield self.arc(own[1:]) @ heads.T / _UNITS**0.5, labels


def fine_tuned_las(text: Text, n_words: int, name: str, epochs: int) -> float:
    truth, forms = Lesson.of_treebank(text.gold).truth, text.gold.columns[FORM].strings()
    names, relation = truth.relations.distinct()
    spans = [slice(*bounds) for bounds in pairwise(text.gold.sentences.tolist())]
    taught, scored = (
        [x for x in spans if x.start < n_words],
        [x for x in spans if x.start >= text.half],
    )
    torch.manual_seed(0)
    model, draw = Biaffine(name, len(names)), np.random.default_rng(0)
    groups = [
        [*model.encoder.parameters()],
        [x for n, x in model.named_parameters() if "encoder" not in n],
    ]
    optimiser = torch.optim.AdamW([{"params": each} for each in groups], fused=True)
    batches = [
        x
        for _ in range(epochs)
        for x in np.array_split(draw.permutation(len(taught)), len(taught) // _BATCH)
    ]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [_ENCODER_RATE, _HEAD_RATE], len(batches), pct_start=0.1
    )

    def heads(span):
        return torch.tensor(
            np.where(truth.head[span] == ROOT, 0, truth.head[span] - span.start + 1)
        )

    model.train()
    for batch in batches:
        own = [taught[at] for at in batch]
        loss = sum(
            nn.functional.cross_entropy(arcs, heads(span), reduction="sum")
            + nn.functional.cross_entropy(
                labels(heads(span)), torch.tensor(relation[span]), reduction="sum"
            )
            for span, (arcs, labels) in zip(own, model([forms[x] for x in own]), strict=True)
        )
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5)
        optimiser.step()
        schedule.step()
    model.eval()
    right, scored = 0, sorted(scored, key=lambda span: span.stop - span.start)
    for own in (scored[at : at + 16] for at in range(0, len(scored), 16)):
        with torch.no_grad():
            for span, (arcs, labels) in zip(own, model([forms[x] for x in own]), strict=True):
                costs = np.ndenumerate(-arcs.softmax(1).numpy() - 1e-6)
                options = [
                    (float(x), word, head - 1) for (word, head), x in costs if head - 1 != word
                ]
                tree = torch.tensor(best_tree(options, len(arcs), True)).clamp(min=-1) + 1
                right += int(
                    (
                        (tree == heads(span))
                        & (labels(tree).argmax(1) == torch.tensor(relation[span]))
                    ).sum()
                )
    return 100 * right / (text.gold.n_words - text.half)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--only", metavar="TEXT", default="hsb_ufal", help="In the panel's path.")
@click.option("--words", type=int, default=1000)
@click.option("--epochs", type=int, default=20)
@click.option("--encoder", default=RECOMMENDED)
def main(panels: Path, only: str, words: int, epochs: int, encoder: str) -> None:
    panel = next(each for each in find_panels(panels) if only in each.name)
    with unpacked(panel) as plain, tempfile.TemporaryDirectory() as os.environ["DEPAGG_CACHE"]:
        text = Text.of(panel.name, plain, panels)
        n_words = text.boundary(words)

        def merged() -> float:
            result = text.merge(
                True, corrections=io.StringIO(text.opening(n_words)), encoder=encoder
            )
            return text.marks(result.text, text.half).las

        runs = {
            "fine-tuned": lambda: fine_tuned_las(text, n_words, encoder, epochs),
            "depagg": merged,
        }
        for name, run in runs.items():
            start = time.process_time()
            click.echo(f"{name}: LAS {run():.1f}, {time.process_time() - start:.0f} s of CPU time")


if __name__ == "__main__":
    main()
