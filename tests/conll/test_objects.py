"""Objects that need no parser's library: Trankit's dicts, and the records of merged words."""

import pytest

import depagg
from tests.parses import merged, opened
from tests.support import SYSTEMS, row, sentence, words_of

TOKENS = {"text": "Go", "tokens": [{"id": 1, "text": "Go", "head": 0, "deprel": "root"}]}
TRANKIT = {"text": "Go", "sentences": [TOKENS], "lang": "english"}


@pytest.mark.parametrize("result", [TRANKIT, TOKENS, [TRANKIT]])
def test_trankits_dict_is_refused_with_the_way_out(result):
    with pytest.raises(depagg.DepaggError, match="trankit2conllu"):
        depagg.merge({"trankit": result, "other": SYSTEMS[0]})
    with pytest.raises(depagg.DepaggError, match="trankit2conllu"):
        depagg.evaluate(SYSTEMS[0], result)


def test_words_have_the_merged_tags():
    result = depagg.merge(SYSTEMS[:3], method="vote")
    keys = "lemma", "upos", "xpos", "feats"
    written = [[getattr(w, key) for key in keys] for ws in words_of(result.text) for w in ws]
    assert [[word[key] or "_" for key in keys] for word in result.words] == written
    assert "_" not in {word["feats"] for word in result.words}


@pytest.mark.parametrize("step", [1, -1])
def test_words_have_each_parsers_vote(step):
    first = sentence("Hi/0/root")
    texts = {
        "one": first + sentence("my/2/nmod:poss cat/0/root"),
        "two": first + sentence("my/0/root cat/1/_"),
        "three": first + row(1, "my") + row(2, "cat", 0, "root") + "\n",
    }
    inputs = {name: opened(text) for name, text in list(texts.items())[::step]}
    assert [word["votes"] for word in depagg.merge(inputs, method="vote").words[1:]] == [
        {"one": (2, "nmod:poss"), "two": (0, "root"), "three": None},
        {"one": (0, "root"), "two": (1, None), "three": (0, "root")},
    ]


@pytest.mark.parametrize("words", ["了/2/aux:asp", "红/3/amod:ordmod", "等/3/etc"])
def test_spacys_chinese_labels_are_not_taken_for_its_english_ones(words):
    text = sentence(f"不/2/neg 吃/0/ROOT 饭/2/dobj {words}")
    other = text.replace("ROOT", "root").replace("dobj", "obj").replace("neg", "advmod")
    assert not any("converted" in line for line in merged(text, other, scheme="ud").warnings)
