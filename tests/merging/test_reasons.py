"""The features that took the place of rules, and those from UD's conventions, on small examples."""

from math import log

import pytest

import depagg
from depagg.merging.networks import Network
from tests.parses import opened
from tests.support import sentence


def features_of(monkeypatch, telling, *parses, **options):
    """Return the input of the network that has the feature `telling`, by name."""
    seen, score = [], Network.__call__

    def spy(network, features):
        seen.append(features)
        return score(network, features)

    monkeypatch.setattr(Network, "__call__", spy)
    depagg.merge(list(map(opened, parses)), **options)
    return next(features for features in seen if telling in features)


def test_what_goes_against_uds_conventions(monkeypatch):
    parse = sentence(
        "cats/3/conj/NOUN the/3/det/VERB dogs/5/nsubj/NOUN in/5/case/ADP town/0/root/NOUN "
        "now/4/advmod/ADV"
    )
    features = features_of(monkeypatch, "unusual_tag", parse)
    forms = "cats", "the", "dogs", "in", "town", "now"
    expected = {
        "runs_backwards": "cats",
        "unusual_tag": "the",
        "unusual_head_tag": "dogs",
        "function_word_heads": "in",
        "under_function_word": "now",
    }
    for name, form in expected.items():
        assert features[name].tolist() == [each == form for each in forms]


def test_on_a_few_words_an_arc_is_as_far_behind_as_its_support_is(monkeypatch):
    parses = [sentence(f"a/2/{label} b/0/root") for label in ("det", "det", "amod")]
    features = features_of(monkeypatch, "behind_in_crowd", *parses)
    behind, ahead = features["weighted"] / 4
    assert behind < ahead
    lag = log((behind + 0.02) / (ahead + 0.02))
    assert features["behind_in_short_text"] == pytest.approx([lag, 0], abs=1e-3)
    assert not any(features[name].any() for name in ("barred", "behind_by_known"))
    weights = {f"input{x}": 80 for x in "123"}
    told = features_of(monkeypatch, "behind_by_known", *parses, weights=weights)
    assert told["behind_by_known"] == pytest.approx([lag, 0], abs=1e-3)
