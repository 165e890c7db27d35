"""Seeded parses of made-up text, of any length, and folders of them."""

import gzip
import random
from pathlib import Path

from tests.support import row

LABELS = ("nsubj", "obj", "amod", "obl", "det")


def trees(n_sentences, seed=0, vocabulary=None):
    """Sentences as lists of (form, head, label). Each word hangs from an earlier one."""
    draw = random.Random(seed)

    def word(at):
        letters = "".join(draw.choices("abcdefghijklmnopqrstuvwxyzé", k=draw.randint(2, 7)))
        form = draw.choice(vocabulary) if vocabulary else letters
        return (form, draw.randint(1, at), draw.choice(LABELS)) if at else (form, 0, "root")

    return [[word(at) for at in range(draw.randint(4, 12))] for _ in range(n_sentences)]


def with_errors(sentences, seed, rate=0.15):
    draw = random.Random(seed)
    return [
        [
            (form, draw.randint(1, at), draw.choice(LABELS))
            if at and draw.random() < rate
            else (form, head, label)
            for at, (form, head, label) in enumerate(words)
        ]
        for words in sentences
    ]


def cut_otherwise(sentences, seed):
    """Some sentences run into the one before, and some last words are split in two."""
    draw, recut = random.Random(seed), []
    for words in map(list, sentences):
        form, head, label = words[-1]
        if len(form) > 1 and draw.random() < 0.2:
            words[-1:] = [(form[:1], head, label), (form[1:], len(words), "dep")]
        if recut and draw.random() < 0.2:
            shift = len(recut[-1])
            recut[-1] += [(f, h + shift, x) if h else (f, 1, "parataxis") for f, h, x in words]
        else:
            recut.append(words)
    return recut


def parsers_of(sentences):
    """Three parsers, the best first."""
    return [with_errors(sentences, seed, rate) for seed, rate in enumerate((0.1, 0.2, 0.3))]


def conllu(sentences, deps=False):
    return "".join(
        "".join(
            row(number, form, head, label, upos="X", deps=f"{head}:{label}" if deps else "_")
            for number, (form, head, label) in enumerate(words, 1)
        )
        + "\n"
        for words in sentences
    )


def write_shard(path, sentences):
    path, data = Path(path), conllu(sentences).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


def write_folders(names, n_sentences=25):
    """The folders a, b, c and gold in the working directory, each with these shards."""
    for seed, name in enumerate(names):
        gold = trees(n_sentences, seed)
        for folder, sentences in zip(["a", "b", "c", "gold"], [*parsers_of(gold), gold]):  # noqa: B905
            write_shard(Path(folder, name), sentences)
    return ["a", "b", "c"]


def contents(folder):
    """Every file that is not hidden, by its path within the folder."""
    paths = {path.relative_to(folder): path for path in Path(folder).rglob("*") if path.is_file()}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if not any(part.startswith(".") for part in name.parts)
    }


def use_blocks_of(monkeypatch, rows):
    monkeypatch.setattr("depagg.corpus.blocks.BLOCK_ROWS", rows)
