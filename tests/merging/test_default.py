"""What `--method trained` promises, on simulated parsers."""

import base64
import io
import json
import random
import zlib
from unittest import mock

import pytest

import depagg
from depagg.merging import networks
from depagg.merging.trained import TrainedScorer
from tests.parses import merged, opened, scored
from tests.simulated import TRUTH, edited, noisy
from tests.support import GOLD, SYSTEMS, arcs_of, sentence, words_of

EXAMPLE = [path.read_text(encoding="utf-8") for path in SYSTEMS]


def trained(*parses, **options):
    return merged(*parses, method="trained", **options)


def las(text, gold=TRUTH):
    return scored(gold, text).systems[0].las


def twins(seed, rate):
    ancestor = noisy(TRUTH, seed, rate)
    return noisy(ancestor, seed + 1, 0.01), noisy(ancestor, seed + 2, 0.01)


def test_it_is_the_default_and_beats_the_best_parser_and_the_vote():
    result = depagg.merge(SYSTEMS, gold=GOLD)
    assert result.to_dict()["method"] == "trained"
    merge, *others = (system.las for system in result.scores.systems)
    assert merge > max(others)


def test_of_two_parsers_it_takes_the_likelier_arcs_of_each():
    parses = noisy(TRUTH, 1, 0.15), noisy(TRUTH, 2, 0.15)
    assert las(trained(*parses).text) > max(map(las, parses)) + 5


@pytest.mark.parametrize("copied", [[0], [2, 2], [4] * 6 + [1]])
def test_copies_change_no_byte(copied):
    plain = trained(*EXAMPLE, confidence=True)
    result = trained(*EXAMPLE, *(EXAMPLE[at] for at in copied), confidence=True)
    assert result.text == plain.text
    assert [p.accuracy for p in result.parsers[:5]] == [p.accuracy for p in plain.parsers]
    assert result.parsers[-1].copy_of == result.parsers[copied[-1]].name


def test_order_and_names_change_no_byte():
    inputs = dict(zip("zyxwv", map(opened, EXAMPLE[::-1]), strict=True))
    assert depagg.merge(inputs, confidence=True).text == trained(*EXAMPLE, confidence=True).text


def test_the_confidence_is_the_chosen_arcs_chance_and_leaves_room_for_nobody():
    result = depagg.merge(SYSTEMS, decode="word", review=1000)
    for word in (word for each in result.review for word in each.words):
        chances = [candidate.probability for candidate in word.candidates]
        assert word.confidence == pytest.approx(max(chances))
        assert sum(chances) < 1


def test_ratings_follow_the_true_accuracies_under_the_vote_too():
    parses = [noisy(TRUTH, seed, rate) for seed, rate in enumerate([0.2, 0.05, 0.35, 0.12])]
    ratings = [[p.accuracy for p in merged(*parses, method=x).parsers] for x in ("trained", "vote")]
    for of_method in ratings:
        assert sorted(range(4), key=of_method.__getitem__) == [2, 0, 3, 1]


def test_a_rating_does_not_hang_on_whose_tokens_won():
    def ratings(segmentation):
        return [p.accuracy for p in trained(*EXAMPLE, segmentation=segmentation).parsers]

    first, *others = map(ratings, EXAMPLE)
    assert len({len(words_of(text)) for text in EXAMPLE}) > 1
    for own in others:
        assert own == pytest.approx(first, abs=3)


def test_families_are_those_that_share_mistakes():
    strangers = noisy(TRUTH, 1, 0.15), noisy(TRUTH, 2, 0.15)
    result = trained(*twins(10, 0.15), *strangers)
    first, second, *others = (parser.family for parser in result.parsers)
    assert first == second
    assert len({first, *others}) == 3


def test_twins_do_not_outvote_a_better_parser():
    better, pair = noisy(TRUTH, 1, 0.08), twins(10, 0.2)
    assert las(trained(better, *pair).text) > las(better) > las(merged(better, *pair).text)


def test_twins_vouch_for_their_tokeniser_only_once():
    def n_words(text):
        return sum(map(len, words_of(text)))

    def weight_of_strangers_tokens(*others):
        inputs = [opened(text) for text in (EXAMPLE[0], *others)]
        depagg.fit(inputs).save(file := io.StringIO())
        saved = json.loads(file.getvalue())
        return saved["token_weights"][saved["names"].index("input1")]

    parser = max(EXAMPLE, key=lambda text: abs(n_words(text) - n_words(EXAMPLE[0])))
    alone = weight_of_strangers_tokens(parser)
    assert weight_of_strangers_tokens(parser, noisy(parser, 1, 0.05)) == pytest.approx(
        alone, abs=0.003
    )


def test_known_accuracies_decide_between_two_parsers():
    parses = noisy(TRUTH, 1, 0.15), noisy(TRUTH, 2, 0.15)
    for first, second in (95, 50), (50, 95):
        text = trained(*parses, weights={"input1": first, "input2": second}).text
        assert (las(text, parses[0]) > las(text, parses[1])) == (first > second)


def test_on_one_sentence_the_majority_wins_even_with_an_odd_arc():
    odd = sentence("the/3/det/DET dog/1/nsubj/NOUN barks/0/root/VERB")
    usual = sentence("the/2/det/DET dog/3/nsubj/NOUN barks/0/root/VERB")
    assert arcs_of(trained(odd, usual, odd).text) == arcs_of(odd)


def in_another_scheme(text, stops_are_roots):
    def relabel(row, size):
        is_root = stops_are_roots and int(row.id) == size and row.upos == "PUNCT"
        return row._replace(deprel=f"A{row.deprel[:3]}", head="0" if is_root else row.head)

    return edited(text, relabel)


def test_several_roots_are_kept_where_good_parsers_of_another_scheme_give_them():
    def roots(text):
        return sum(word.head == "0" for words in words_of(text) for word in words)

    parses = [in_another_scheme(noisy(TRUTH, seed, 0.05), seed < 2) for seed in range(5)]
    n_sentences = len(words_of(TRUTH))
    assert roots(trained(*parses).text) == roots(parses[0]) > 1.5 * n_sentences
    assert roots(trained(*parses, roots="one").text) == n_sentences


def test_ud_has_one_root_whatever_the_parsers_give():
    loose = edited(TRUTH, lambda row, size: row._replace(head="0") if int(row.id) == size else row)
    text = trained(*(noisy(loose, seed, 0.05) for seed in range(3))).text
    assert all(sum(word.head == "0" for word in words) == 1 for words in words_of(text))


def test_of_two_lemmatisers_it_takes_the_lemmas_that_the_text_bears_out():
    def careless(seed):
        draw = random.Random(seed)

        def spoil(row, _):
            return (
                row._replace(lemma=row.lemma + draw.choice("qxz")) if draw.random() < 0.15 else row
            )

        return edited(noisy(TRUTH, seed, 0.1), spoil)

    parses = careless(1), careless(2)
    merge, *others = (each.lemmas for each in scored(TRUTH, trained(*parses).text, *parses).systems)
    assert merge > max(others) + 4


def test_a_saved_model_writes_the_same_after_retraining(monkeypatch, tmp_path):
    file, before = io.StringIO(), depagg.merge(SYSTEMS, confidence=True).text
    depagg.fit(SYSTEMS).save(file)
    retrained = json.loads(networks.SHIPPED.read_text())
    retrained["networks"]["contested"]["layers"][-1][-1][0] += 500
    (tmp_path / "weights.json").write_text(json.dumps(retrained))
    monkeypatch.setattr(networks, "SHIPPED", tmp_path / "weights.json")

    assert json.loads(file.getvalue())["version"] == 4
    assert depagg.merge(SYSTEMS, confidence=True).text != before
    assert depagg.merge(SYSTEMS, confidence=True, model=opened(file.getvalue())).text == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda fit: fit.update(networks=fit["networks"][:-400] + fit["networks"][-396:]),
        lambda fit: fit.update(networks=None),
        lambda fit: fit.update(certainty=2),
        lambda fit: fit.update(draft_weights=[0, 0, 0, 0, 0]),
        lambda fit: fit.update(root_bound=[False]),
        lambda fit: fit.pop("is_ud"),
    ],
)
def test_a_damaged_scorer_is_refused(damage):
    depagg.fit(SYSTEMS).save(file := io.StringIO())
    model = json.loads(file.getvalue())
    damage(model["trained"])
    with pytest.raises(depagg.DepaggError, match="damaged"):
        depagg.Model.load(opened(json.dumps(model)))


def test_a_model_that_names_an_unknown_feature_is_refused_by_name():
    depagg.fit(SYSTEMS).save(file := io.StringIO())
    model = json.loads(file.getvalue())
    networks = zlib.decompress(base64.b64decode(model["trained"]["networks"]))
    renamed = zlib.compress(networks.replace(b'"rightward"', b'"moonward"'))
    model["trained"]["networks"] = base64.b64encode(renamed).decode()
    with pytest.raises(depagg.DepaggError, match="feature 'moonward'"):
        depagg.merge(SYSTEMS, model=opened(json.dumps(model)))


def test_the_better_member_of_a_poor_panel_is_found():
    """Four relatives agree on nonsense, and so agree far more than the fifth does with anyone."""
    nonsense = noisy(noisy(TRUTH, 0, 0.7), 1, 0.7)
    poor, better = [noisy(nonsense, seed, 0.1) for seed in range(2, 6)], noisy(TRUTH, 9, 0.4)
    result = trained(*poor, better)
    assert max(result.parsers, key=lambda parser: parser.accuracy) is result.parsers[-1]
    assert las(result.text) > las(better) - 3 > max(map(las, poor)) + 20


def test_a_parser_that_only_chains_the_words_is_not_taken_for_the_better_member():
    def chained(row, _):
        return row._replace(head=str(int(row.id) - 1), deprel="root" if row.id == "1" else "dep")

    good = [noisy(TRUTH, seed, 0.15) for seed in range(3)]
    result = trained(*good, edited(TRUTH, chained))
    assert min(result.parsers, key=lambda parser: parser.accuracy) is result.parsers[-1]
    assert las(result.text) > max(map(las, good))


def test_a_text_of_one_block_is_scored_once_and_as_its_saved_model_scores_it():
    score = TrainedScorer.score
    with mock.patch.object(TrainedScorer, "score", autospec=True, side_effect=score) as spy:
        result = depagg.merge(SYSTEMS, confidence=True)
    assert spy.call_count == 1
    assert depagg.merge(SYSTEMS, confidence=True, model=result.model).text == result.text
