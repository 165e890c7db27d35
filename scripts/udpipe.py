"""Train and run UDPipe 1, the benchmarks' example of a parser trained from nothing."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ufal.udpipe import InputFormat, Model, Pipeline, ProcessingError, Sentence, Sentences, Trainer


class UDPipeError(RuntimeError):
    """UDPipe refused its input."""


def train(
    conllu: str, tagger_iterations: int = 6, parser_iterations: int = 10, tokenizer_epochs: int = 0
) -> Model:
    packed = trained(conllu, tagger_iterations, parser_iterations, tokenizer_epochs)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.udpipe")).write_bytes(packed)
        return Model.load(str(path))


def trained(
    conllu: str, tagger_iterations: int, parser_iterations: int, tokenizer_epochs: int
) -> bytes:
    """Return the file of a model that is trained on whole trees. The same text gives the same.

    UDPipe's own defaults are 20, 10 and 100. With 0 epochs the model cannot read raw text.
    """
    options = (
        f"epochs={tokenizer_epochs}" if tokenizer_epochs else Trainer.NONE,
        f"iterations={tagger_iterations}",
        f"iterations={parser_iterations}",
    )
    with _raising() as error, _without_stderr():
        return Trainer.train("morphodita_parsito", _read(conllu), Sentences(), *options, error)


def parse_words(model: Model, conllu: str) -> str:
    """Tag and parse the words of a CoNLL-U text. Its own tags and trees are not shown to UDPipe."""
    return _run(model, "conllu", "\n".join(map(_bare, conllu.split("\n"))))


def parse_text(model: Model, text: str) -> str:
    """Tokenise, tag and parse raw text."""
    return _run(model, "tokenize", text)


def _run(model: Model, reader: str, text: str) -> str:
    pipeline = Pipeline(model, reader, Pipeline.DEFAULT, Pipeline.DEFAULT, "conllu")
    with _raising() as error:
        return pipeline.process(text, error)


def _bare(line: str) -> str:
    cells = line.split("\t")
    return line if line.startswith("#") or not line else "\t".join([*cells[:2], *"_" * 7, cells[9]])


def _read(conllu: str) -> Sentences:
    reader, sentences = InputFormat.newConlluInputFormat(), Sentences()
    reader.setText(conllu)
    with _raising() as error:
        while reader.nextSentence(sentence := Sentence(), error):
            sentences.append(sentence)
    return sentences


@contextmanager
def _raising() -> Iterator[ProcessingError]:
    yield (error := ProcessingError())
    if error.occurred():
        raise UDPipeError(error.message)


@contextmanager
def _without_stderr() -> Iterator[None]:
    """Hide the trainer's log, which C++ writes straight to the descriptor."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
