"""The universal rules, against the official validator."""

import io
import random
import re
from collections import defaultdict

import pytest
from udtools.validator import Validator

from depagg.ud.labels import RELATIONS, UNIVERSAL_TAGS
from tests.support import row, sentence
from tests.treebanks import random_heads
from tests.ud.rules import broken_in

LABELS = sorted(RELATIONS - {"root"})
TAGS = sorted(UNIVERSAL_TAGS)
# The validator's tests, by how their names begin.
OUR_NAMES = {
    "0-is-not-root": "root-label",
    "root-is-not-0": "root-label",
    "rel-upos": "tags",
    "upos-rel": "tags",
    "right-to-left": "head-first",
    "leaf": "function-word-dependent",
    "too-many-subjects": "second-subject",
    "too-many-objects": "second-object",
    "obl-should": "oblique-of-nominal",
    "goeswith": "goeswith",
    "punct": "crossing-punctuation",
}


def assert_same_verdicts(sentences):
    """Each sentence is a list of (head, deprel, upos, feats). Gives the kinds of fault seen."""
    text = "".join(
        f"# sent_id = {number}\n# text = {' '.join('w' * len(words))}\n"
        + "".join(row(at, "w", *w[:2], upos=w[2], feats=w[3]) for at, w in enumerate(words, 1))
        + "\n"
        for number, words in enumerate(sentences)
    )
    report, theirs, ours = io.StringIO(), defaultdict(set), defaultdict(set)
    validator = Validator(lang="ud", level=3, output=report)
    validator.incfg["max_err"] = 0
    validator.validate_file_handle(io.StringIO(text))
    for number, test in re.findall(
        r"Sent (\d+)\]: \[L\d (?!WARNING)\w+ (\S+)\]", report.getvalue()
    ):
        theirs[int(number)].add(next(v for k, v in OUR_NAMES.items() if test.startswith(k)))
    parse, broken = broken_in(text)
    for word, name, _ in broken:
        kind = "tags" if name in ("tag-and-relation", "fixed-proper-noun") else name
        ours[parse.word_sentence[word]].add("goeswith" if "goeswith" in name else kind)
    for number, words in enumerate(sentences):
        assert ours[number] == theirs[number], words
    return set().union(*theirs.values())


def test_every_tag_with_every_relation():
    root = (0, "root", "VERB", "_")
    assert_same_verdicts([[root, (1, label, tag, "_")] for label in LABELS for tag in TAGS])


def test_every_dependent_of_a_function_word():
    parents = "aux case cc clf cop det fixed goeswith mark punct obj".split()  # noqa: SIM905
    root = (0, "root", "VERB", "_")
    assert_same_verdicts(
        [[root, (1, a, "PRON", "_"), (2, b, "PART", "_")] for a in parents for b in LABELS]
    )


def test_random_sentences():
    draw = random.Random(0)
    often = ["nsubj", "nsubj:outer", "csubj", "obj", "obl", "det", "advmod", "goeswith", "cop"]
    feats = ["_", "_", "Polarity=Neg", "Poss=Yes", "Typo=Yes", "ExtPos=ADV", "ExtPos=PROPN"]

    def word(head):
        label = draw.choice(draw.choice([often, [*LABELS, "root"]])) if head else "root"
        tag = draw.choice(draw.choice([["NOUN", "PRON", "ADV", "X"], TAGS]))
        return head, label, tag, draw.choice(feats)

    sentences = [list(map(word, random_heads(draw, draw.randint(2, 6)))) for _ in range(800)]
    assert assert_same_verdicts(sentences) == set(OUR_NAMES.values())


def test_punctuation_in_random_trees():
    draw, sentences = random.Random(1), []
    for _ in range(500):
        heads = random_heads(draw, draw.randint(3, 9))
        words = [(head, "dep" if head else "root", "X", "_") for head in heads]
        if heads[mark := draw.randrange(len(heads))]:
            words[mark] = (heads[mark], "punct", "PUNCT", "_")
        sentences.append(words)
    assert "crossing-punctuation" in assert_same_verdicts(sentences)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("a/_/_/X b/0/root/X", [(0, "missing-head")]),
        ("a/2/dep/X b/1/dep/X c/2/dep/X d/0/root/X", [(0, "cycle"), (1, "cycle")]),
        ("a/0/root/X b/0/root/X", [(1, "second-root")]),
        ("a/0/nsubj/X b/1/root/X", [(0, "root-label"), (1, "root-label")]),
        ("a/0/root/X b/1/dobj/X c/1/nmod:A/X", [(1, "unknown-relation"), (2, "unknown-relation")]),
        ("a/0/root/NN b/1/det/_", [(0, "unknown-tag"), (1, "unknown-tag")]),
        ("a/0/root/X/SpaceAfter=No b/1/goeswith/X", [(1, "goeswith-gap")]),
        ("a/3/nsubj/X/Subject=Outer b/3/nsubj/X c/0/root/X", []),
    ],
)
def test_faults_are_on_the_right_words(words, expected):
    assert [each[:2] for each in broken_in(sentence(words))[1]] == expected


def test_a_description_numbers_words_within_their_sentence():
    text = sentence("Hi/0/root/INTJ") + sentence("a/3/nsubj/X b/3/nsubj/X c/0/root/X")
    description = "a predicate has one subject, and word 1 is its subject too"
    assert broken_in(text)[1] == [(2, "second-subject", description)]
