"""Where the releases' files are, and how to read them without depagg."""

import gzip
from pathlib import Path

from tests.support import words_of

HERE = Path(__file__).parent


def text_of(path):
    """The text of a file under this folder, compressed or not."""
    content = (HERE / path).read_bytes()
    return (gzip.decompress(content) if str(path).endswith(".gz") else content).decode()


def answers_in(text):
    """Return `{(sentence number, word ID, column): value}` for each cell that a person gave."""
    answers = {}
    for block in text.strip().split("\n\n"):
        number = int(block.partition("# sentence_number = ")[2].split()[0])
        for word in words_of(block)[0]:
            for column in ("lemma", "upos", "feats", "head", "deprel"):
                if getattr(word, column) != "_":
                    answers[number, int(word.id), column] = getattr(word, column)
    return answers
