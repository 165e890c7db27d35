"""Make the files of data/example/ from its gold: five simulated parses, and the tutorial's batches.

Run it as `python -m scripts.make_example`. The same gold always gives the same bytes.
"""

from __future__ import annotations

import math
import random
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import NormalDist

import click
import conllu

EXAMPLE = Path(__file__).resolve().parent.parent / "data" / "example"
SEED = 2015
BATCHES = {"first": slice(30), "second": slice(30, 49)}  # of the gold's sentences

# The share of words on which related parsers behave alike.
KINSHIP = 0.5
# The next five are set so that the errors look like those of CoNLL 2018 systems with 73 to 91 LAS.
# There, two parsers err on the same word in 60 to 70% of their errors and in the same way in 36 to
# 47%; 15 to 28% of errors are in the relation alone; a word's errors correlate with its head's at
# 0.3; and long arcs are wrong three to five times as often as those between neighbours.
HARDNESS = 3.4  # the standard deviation of a word's log odds of an error, for all parsers alike
CONTAGION = 0.7  # the correlation of a word's hardness with its head's
LENGTH_POWER = 1.7
# How often a parser that errs falls for the word's one most tempting mistake.
TEMPTATION = 0.6
# The weight of a wrong relation, where a wrong head next to the word has 1.
RELABELLING = 0.03

# How error-prone a relation is, when not 1.
DIFFICULTY = {
    "det": 0.15, "case": 0.3, "aux": 0.2, "cop": 0.4, "mark": 0.4, "cc": 0.5, "amod": 0.6,
    "nsubj": 0.5, "obj": 0.6, "punct": 0.5, "root": 0.0, "compound": 1.5, "obl": 2.0,
    "nmod": 2.0, "conj": 2.0, "advcl": 2.0, "acl": 2.5, "appos": 3.0, "parataxis": 3.0,
    "csubj": 3.0, "orphan": 4.0,
}  # fmt: skip

# Labels that a relation is mistaken for. After a slash, the tag that goes with the mistake.
CONFUSIONS = {
    "acl": ["amod", "appos"], "advcl": ["ccomp", "conj", "parataxis"],
    "advmod": ["compound:prt/ADP", "xcomp/ADJ"], "amod": ["compound/NOUN"],
    "appos": ["conj", "nmod"], "aux": ["cop"], "case": ["mark/SCONJ", "advmod/ADV"],
    "ccomp": ["advcl", "parataxis", "xcomp"], "compound": ["amod/ADJ", "nmod"],
    "conj": ["appos", "parataxis"], "cop": ["aux"], "csubj": ["advcl", "ccomp"],
    "discourse": ["advmod/ADV"], "expl": ["nsubj"], "fixed": ["case"], "iobj": ["obj"],
    "mark": ["case/ADP", "advmod/ADV"], "nmod": ["compound"], "nsubj": ["obj", "obl"],
    "nummod": ["compound"], "obj": ["nsubj", "obl:unmarked", "iobj"], "obl": ["obj"],
    "orphan": ["advmod", "amod/ADJ"], "parataxis": ["conj", "advcl"],
    "xcomp": ["advcl", "ccomp"],
}  # fmt: skip

NOMINALS = frozenset({"NOUN", "PROPN", "PRON", "NUM", "SYM"})
PREDICATES = frozenset({"VERB", "ADJ"})
# A modifier's label follows the kind of word that it hangs from.
UNDER_NOMINAL = {"obl": "nmod", "advcl": "acl", "xcomp": "acl", "ccomp": "acl", "obj": "nmod"}
UNDER_PREDICATE = {"nmod": "obl", "acl": "advcl", "appos": "obj", "compound": "obj"}
CLAUSES = frozenset({"ccomp", "parataxis", "conj", "advcl"})


@dataclass(frozen=True)
class Parser:
    """A simulated parser. The last four fields are its own ways of cutting the text."""

    name: str
    family: str
    error_odds: float  # on a word of middling difficulty
    multiword_tokens: bool = True
    splits_hyphens: bool = True
    splits_at_semicolons: bool = False
    runs_on: tuple[str, ...] = ()  # sentences that it joins to the one before


PARSERS = (
    Parser("a", "a", 0.0045),
    Parser("b", "b", 0.0052, splits_at_semicolons=True, runs_on=("soup-4", "clock-5")),
    Parser("c", "cd", 0.008),
    Parser("d", "cd", 0.013),
    Parser("e", "e", 0.02, multiword_tokens=False, splits_hyphens=False),
)


@dataclass(eq=False)
class Word:
    """Heads are references, so that words can be joined and sentences cut without renumbering."""

    form: str
    lemma: str
    upos: str
    feats: str
    deprel: str
    space_after: bool
    opens_multiword: bool
    head: Word | None = None

    @property
    def relation(self) -> str:
        return self.deprel.partition(":")[0]

    def dominates(self, other: Word | None) -> bool:
        while other is not None and other is not self:
            other = other.head
        return other is self


@dataclass(frozen=True)
class Mistake:
    head: Word
    deprel: str
    upos: str
    weight: float
    takes_root: bool = False


def stream(*key: object) -> random.Random:
    """Random numbers of one word's own, so that editing a sentence leaves the others alone."""
    return random.Random(" ".join(map(str, (SEED, *key))))


def read_words(sentence: conllu.TokenList) -> list[Word]:
    tokens = [token for token in sentence if isinstance(token["id"], int)]
    # Every multiword token of the gold has two words, and a space after it.
    openers = {token["id"][0] for token in sentence if isinstance(token["id"], tuple)}
    words = [
        Word(
            form=token["form"],
            lemma=token["lemma"],
            upos=token["upos"],
            feats="|".join(f"{k}={v}" for k, v in (token["feats"] or {}).items()) or "_",
            deprel=token["deprel"],
            space_after=not token["misc"] and token["id"] not in openers,
            opens_multiword=token["id"] in openers,
        )
        for token in tokens
    ]
    for word, token in zip(words, tokens, strict=True):
        word.head = words[token["head"] - 1] if token["head"] else None
    return words


def crossings(words: list[Word], word: Word, head: Word) -> int:
    """How many arcs, punctuation's aside, a new arc from `head` to `word` would cross."""
    low, high = sorted((words.index(word), words.index(head)))
    spans = (
        sorted((place, words.index(other.head) if other.head else -1))
        for place, other in enumerate(words)
        if other is not word and other.upos != "PUNCT"
    )
    return sum(a < low < b < high or low < a < high < b for a, b in spans)


def plausible_mistakes(words: list[Word], word: Word) -> list[Mistake]:
    """Wrong labels, and wrong heads that are near and seldom cross other arcs."""
    if word.head is None:
        return []
    mistakes = []
    for confusion in CONFUSIONS.get(word.relation, []):
        deprel, _, upos = confusion.partition("/")
        mistakes.append(Mistake(word.head, deprel, upos or word.upos, RELABELLING))
    if word.relation in CLAUSES and word.upos == "VERB" and word.head.head is None:
        mistakes.append(Mistake(word.head, "parataxis", word.upos, 0.15, takes_root=True))
    for place, head in enumerate(words):
        if head is word.head or word.dominates(head) or head.upos not in NOMINALS | PREDICATES:
            continue
        relabel = UNDER_NOMINAL if head.upos in NOMINALS else UNDER_PREDICATE
        weight = 1 / abs(place - words.index(word)) / (30 if crossings(words, word, head) else 1)
        if head.upos == "PRON" or head.relation in ("amod", "compound", "nummod"):
            weight /= 10
        mistakes.append(Mistake(head, relabel.get(word.relation, word.deprel), word.upos, weight))
    return mistakes


def make_mistake(word: Word, mistake: Mistake) -> None:
    if mistake.takes_root:
        mistake.head.head, mistake.head.deprel = word, mistake.deprel
        word.head, word.deprel = None, "root"
        return
    if mistake.upos != word.upos:
        word.upos, word.feats = mistake.upos, "_"
    word.head, word.deprel = mistake.head, mistake.deprel


def difficulties(sent_id: str, words: list[Word]) -> list[float]:
    """Return by how much each word multiplies every parser's odds of an error."""

    def hardness(word: Word) -> float:
        own = NormalDist().inv_cdf(stream("hardness", sent_id, words.index(word)).random())
        if word.head is None:
            return own
        return CONTAGION * hardness(word.head) + math.sqrt(1 - CONTAGION**2) * own

    return [
        DIFFICULTY.get(word.relation, 1.0)
        * abs(place - words.index(word.head or word)) ** LENGTH_POWER
        * math.exp(HARDNESS * hardness(word))
        for place, word in enumerate(words)
    ]


def add_errors(parser: Parser, sent_id: str, words: list[Word]) -> None:
    for place, difficulty in enumerate(difficulties(sent_id, words)):
        word, odds = words[place], parser.error_odds * difficulty
        like_family = stream("kinship", sent_id, place).random() < KINSHIP
        own = stream("parser", parser.family if like_family else parser.name, sent_id, place)
        if own.random() >= odds / (1 + odds):
            continue
        if mistakes := plausible_mistakes(words, word):
            chooser = stream("word", sent_id, place) if own.random() < TEMPTATION else own
            make_mistake(word, chooser.choices(mistakes, [m.weight for m in mistakes])[0])


def depth(word: Word) -> int:
    return 0 if word.head is None else 1 + depth(word.head)


def join_hyphenated(words: list[Word]) -> None:
    """Make one word of `well`, `-`, `fed`, attached as the highest of the three was."""
    for hyphen in [word for word in words if word.form == "-"]:
        start = words.index(hyphen) - 1
        parts = words[start : start + 3]
        kept = min(parts, key=depth)
        kept.form = kept.lemma = "".join(part.form for part in parts)
        kept.space_after = parts[-1].space_after
        words[start : start + 3] = [kept]
        for word in words:
            if word.head in parts:
                word.head = kept


def split_after(words: list[Word], last: Word) -> list[list[Word]]:
    """Cut a sentence in two, each with its highest word as the root."""
    cut = words.index(last) + 1
    halves = [words[:cut], words[cut:]]
    for half, root in [(half, min(half, key=depth)) for half in halves]:
        for word in half:
            if word.head not in half:
                word.head = root
        root.head, root.deprel = None, "root"
    return halves


def run_on(first: list[Word], second: list[Word]) -> None:
    root = min(second, key=depth)
    root.head, root.deprel = min(first, key=depth), "parataxis"
    first.extend(second)


def format_sentence(parser: Parser, number: int, words: list[Word]) -> str:
    text = "".join(word.form + " " * word.space_after for word in words).rstrip()
    lines = [f"# sent_id = {number}", f"# text = {text}"]
    for place, word in enumerate(words, 1):
        misc = "_" if word.space_after else "SpaceAfter=No"
        if word.opens_multiword and parser.multiword_tokens:
            lines.append(f"{place}-{place + 1}\t{word.form}{words[place].form}" + "\t_" * 8)
            misc = "_"
        head = words.index(word.head) + 1 if word.head else 0
        columns = (place, word.form, word.lemma, word.upos, "_", word.feats, head, word.deprel)
        lines.append("\t".join(map(str, (*columns, "_", misc))))
    return "\n".join(lines) + "\n\n"


def simulate(parser: Parser, gold: list[conllu.TokenList]) -> str:
    """One parser's output as CoNLL-U, with numbers for sentence ids as real parsers write."""
    sentences: list[list[Word]] = []
    for sentence in gold:
        sent_id, words = sentence.metadata["sent_id"], read_words(sentence)
        add_errors(parser, sent_id, words)
        if not parser.splits_hyphens:
            join_hyphenated(words)
        if sent_id in parser.runs_on:
            run_on(sentences[-1], words)
        elif parser.splits_at_semicolons and (marks := [x for x in words if x.form == ";"]):
            sentences += split_after(words, marks[0])
        else:
            sentences.append(words)
    return "".join(format_sentence(parser, n, words) for n, words in enumerate(sentences, 1))


def as_batch(name: str, sentences: list[conllu.TokenList]) -> tuple[str, str]:
    """Return the plain text of some sentences, and their trees as a corrected draft has them."""
    paragraphs, trees = [], []
    for _, (*topic,) in groupby(sentences, lambda x: x.metadata["sent_id"].partition("-")[0]):
        paragraphs.append(" ".join(sentence.metadata["text"] for sentence in topic))
        trees += [("# newpar\n" * (x is topic[0]), x.serialize().partition("\n")[2]) for x in topic]
    numbered = (f"{par}# sent_id = {name}-s{n}\n{rest}" for n, (par, rest) in enumerate(trees, 1))
    return "\n\n".join(paragraphs) + "\n", f"# newdoc id = {name}\n" + "".join(numbered)


@click.command(help=__doc__)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default=EXAMPLE,
    help="Folder for the files.  [default: data/example]",
)
def main(output: Path) -> None:
    gold = conllu.parse((EXAMPLE / "gold.conllu").read_text(encoding="utf-8"))
    files = {f"systems/{parser.name}.conllu": simulate(parser, gold) for parser in PARSERS}
    for name, part in BATCHES.items():
        files[f"texts/{name}.txt"], files[f"finished/{name}.conllu"] = as_batch(name, gold[part])
    for name, content in files.items():
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        (output / name).write_bytes(content.encode())


if __name__ == "__main__":
    main()
