"""The outputs that carry confidence agree with the merge, the inputs and one another."""

import csv
import io
import json
from statistics import mean

import conllu
import pytest

import depagg
from tests.parses import opened
from tests.simulated import TRUTH, noisy
from tests.support import SYSTEMS, arcs_of, run, save, sentence, words_of
from tests.treebanks import blocks_of

# These share their words, so a word's votes can be read off by position.
SAME_WORDS = [SYSTEMS[0], SYSTEMS[3], SYSTEMS[2]]


def table_of(inputs, **options):
    table = io.StringIO()
    result = depagg.merge(inputs, confidence_table=table, **options)
    return result, list(csv.DictReader(io.StringIO(table.getvalue()), delimiter="\t"))


def bare(head, label):
    return int(head), label.split(":")[0]


def flat(sentences):
    return [word for words in sentences for word in words]


@pytest.fixture(scope="module")
def sentences():
    return depagg.merge(SYSTEMS, confidence=True).sentences


def test_confidence_is_added_and_nothing_else_changes(sentences):
    stripped = conllu.parse("".join(each.serialize() for each in sentences))
    for each in stripped:
        stated = [float(word["misc"].pop("Confidence")) for word in each.filter(id=_is_word)]
        assert 0 <= min(stated) <= max(stated) <= 1
        assert float(each.metadata.pop("confidence")) == pytest.approx(mean(stated), abs=0.006)
        for word in each:
            word["misc"] = word["misc"] or None
    assert "".join(each.serialize() for each in stripped) == depagg.merge(SYSTEMS).text


def _is_word(id):
    return isinstance(id, int)


def test_merging_merged_files_replaces_their_confidence(sentences):
    again = depagg.merge([sentences, sentences], confidence=True).text
    assert (again.count("# confidence"), again.count("Confidence=")) == (70, 986)


@pytest.mark.parametrize("method", ["families", "vote", "exchangeable"])
def test_the_table_has_each_merged_word_with_a_rival_that_some_parser_proposed(method):
    result, rows = table_of(SAME_WORDS, confidence=True, method=method)
    votes = zip(*(flat(words_of(path.read_text())) for path in SAME_WORDS), strict=True)
    for row, word, proposed in zip(rows, flat(words_of(result.text)), votes, strict=True):
        assert (row["id"], row["head"], row["deprel"]) == (word.id, word.head, word.deprel)
        assert row["form"] in (word.form, f"'{word.form}")
        confidence = float(row["confidence"])
        assert confidence == pytest.approx(float(word.misc.rpartition("=")[2]), abs=0.0051)
        rivals = {bare(each.head, each.deprel) for each in proposed} - {
            bare(word.head, word.deprel)
        }
        if rivals:
            assert bare(row["runner_up_head"], row["runner_up_deprel"]) in rivals
            assert 0 <= float(row["runner_up_probability"]) <= 1.0001 - confidence
        else:
            assert row["runner_up_head"] == row["runner_up_probability"] == "_"
    assert result.confidence == pytest.approx(mean(float(r["confidence"]) for r in rows), abs=1e-4)
    assert sum(result.confidence_histogram) == len(rows)


def test_the_table_serves_conllx_and_keeps_awkward_forms_as_text(folder):
    text = sentence('"/0/ROOT/N a;b/1/MOD/N =1+1/1/MOD/N')
    result, rows = table_of(save(folder, text, text))
    assert result.format == "conllx"
    assert [(row["sent_id"], row["form"]) for row in rows] == [
        ("_", '"'),
        ("_", "a;b"),
        ("_", "'=1+1"),
    ]


def test_a_threshold_keeps_the_sentences_at_or_above_it_and_rejects_the_rest(sentences, folder):
    threshold = sorted(each.metadata["confidence"] for each in sentences)[30]
    options = "--confidence", "--min-confidence", threshold, "--rejected", "rest"
    result = run("merge", *SYSTEMS, *options)
    kept = [each for each in sentences if each.metadata["confidence"] >= threshold]
    rest = [each for each in sentences if each.metadata["confidence"] < threshold]
    assert conllu.parse(result.stdout) == kept
    assert conllu.parse((folder / "rest").read_text()) == rest
    words = len(flat(words_of(result.stdout)))
    assert (
        f"Kept {len(kept)} sentences ({words} words), "
        f"rejected {len(rest)} sentences ({986 - words} words)."
    ) in result.stderr


def test_a_threshold_may_keep_everything_or_nothing_and_scores_cover_both():
    everything, nothing = (depagg.merge(SYSTEMS, min_confidence=x, gold=SYSTEMS[0]) for x in (0, 1))
    assert (len(everything.sentences), nothing.sentences) == (70, [])
    assert nothing.scores == everything.scores


def test_the_review_holds_the_least_certain_sentences_first(sentences):
    review = depagg.merge(SYSTEMS, review=7).review
    doubtful = sorted(sentences, key=lambda each: each.metadata["confidence"])[:7]
    assert [(each.sent_id, each.text) for each in review] == [
        (each.metadata["sent_id"], each.metadata["text"]) for each in doubtful
    ]


def test_the_review_credits_each_candidate_to_the_inputs_that_proposed_it():
    parses = [arcs_of(path.read_text()) for path in SAME_WORDS]
    review = depagg.merge(SAME_WORDS, review=70).review
    assert len(review) == 70
    for each in review:
        for at, word in enumerate(each.words):
            credited = {p: bare(c.head, c.deprel) for c in word.candidates for p in c.supporters}
            assert credited == {
                place: bare(*parse[each.number - 1][at][1:]) for place, parse in enumerate(parses)
            }
            assert sum(candidate.probability for candidate in word.candidates) <= 1.001


@pytest.mark.parametrize("shown", [0, 3])
def test_the_page_holds_as_many_sentences_as_asked(sentences, folder, shown):
    run("merge", *SYSTEMS, "--html", "page.html", "--review", shown)
    page = (folder / "page.html").read_text()
    ids = (json.dumps(each.metadata["sent_id"]) for each in sentences)
    assert sum(f'"id":{id}' in page for id in ids) == shown
    assert page.rstrip().endswith("</html>")


def test_a_parser_left_alone_is_trusted_no_more_than_its_accuracy():
    early = ["".join(blocks_of(noisy(TRUTH, seed, 0.05))[:35]) for seed in (0, 1)]
    result = depagg.merge(list(map(opened, [*early, noisy(TRUTH, 2, 0.4)])), confidence=True)
    sureness = [float(each.metadata["confidence"]) for each in result]
    assert max(sureness[35:]) < 0.8 < sum(sureness[:35]) / 35
