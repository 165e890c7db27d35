"""A winner is named only when it is likely, and a gamble is warned of."""

import io
import json
from dataclasses import replace

import pytest

import depagg
from depagg.merging import networks
from depagg.merging.networks import WEIGHT_STEPS
from depagg.options import TABLE_METHODS
from tests.parses import merged, opened
from tests.released.stored import HERE
from tests.simulated import TRUTH, noisy
from tests.support import GOLD, REPOSITORY, SYSTEMS, run, save

LEVEL = [noisy(TRUTH, seed, 0.15) for seed in (1, 2, 3)]
ONE_AHEAD = [noisy(TRUTH, 1, 0.35), noisy(TRUTH, 2, 0.03), noisy(TRUTH, 3, 0.35)]


def report_on(parses, **options):
    return merged(*parses, **{"method": None} | options).to_dict()


def gambles(report):
    return [warning for warning in report["warnings"] if "gamble" in warning]


@pytest.fixture
def trailing(monkeypatch, tmp_path):
    """Return a function that sets the log-odds of trailing, whatever the panel."""

    def set_to(log_odds):
        shipped = networks.shipped_weights()
        first, last = (layer.copy() for layer in shipped.networks["trailing"].layers)
        last[:-1], last[-1] = 0, WEIGHT_STEPS * log_odds
        network = replace(shipped.networks["trailing"], layers=(first, last))
        path = tmp_path / f"{log_odds}.json"
        path.write_text(
            replace(shipped, networks=shipped.networks | {"trailing": network}).to_json()
        )
        monkeypatch.setattr(networks, "SHIPPED", path)

    return set_to


def test_a_clear_leader_is_the_winner():
    report = report_on(ONE_AHEAD)
    chances = [parser["chance_best"] for parser in report["parsers"]]
    assert sum(chances) == pytest.approx(1)
    assert chances[1] > 0.8
    assert (report["verdict"]["winner"], report["verdict"]["contenders"]) == ("input2", [])
    assert not report["verdict"]["by_gold"]


def test_equal_parsers_cannot_be_told_apart():
    verdict = report_on(LEVEL)["verdict"]
    assert verdict["winner"] is None
    assert len(verdict["contenders"]) > 1


def test_a_copy_is_no_contender():
    plain, copied = report_on(LEVEL), report_on([*LEVEL, LEVEL[0]])
    assert copied["verdict"] == plain["verdict"]
    assert copied["parsers"][-1]["chance_best"] == plain["parsers"][0]["chance_best"]


def test_the_gold_and_known_accuracies_settle_it():
    report = report_on(LEVEL, gold=GOLD)
    best = max(report["parsers"], key=lambda parser: parser["las"])
    assert (report["verdict"]["winner"], report["verdict"]["by_gold"]) == (best["name"], True)
    told = report_on(LEVEL, weights={"input1": 80, "input2": 80, "input3": 81})
    assert told["verdict"]["winner"] == "input3"


def test_a_loss_is_warned_of_only_if_it_is_likelier_than_not(trailing):
    trailing(-0.25)
    report = report_on(LEVEL)
    assert not gambles(report)
    assert report["verdict"]["chance_of_trailing"] == pytest.approx(0.44, abs=0.01)
    trailing(0.25)
    (warning,) = gambles(report_on(LEVEL))
    assert "about 55% of merges" in warning


@pytest.mark.parametrize("command", [depagg.merge, depagg.rank])
def test_a_gold_leaves_no_gamble_but_the_figure_stays(trailing, command):
    trailing(1)
    assert gambles(command(SYSTEMS).to_dict())
    report = command(SYSTEMS, gold=GOLD).to_dict()
    assert not gambles(report)
    assert report["verdict"]["chance_of_trailing"] == pytest.approx(0.73, abs=0.01)


def test_the_demo_is_no_gamble():
    demo = sorted((REPOSITORY / "data/example/systems").glob("*.conllu"))
    assert not gambles(depagg.merge(demo).to_dict())


@pytest.mark.parametrize("method", TABLE_METHODS)
def test_another_method_rates_the_parsers_but_names_nobody_and_nor_does_its_model(method):
    result = merged(*ONE_AHEAD, method=method)
    result.model.save(file := io.StringIO())
    for report in result.to_dict(), depagg.Model.load(opened(file.getvalue())).to_dict():
        assert not any(report["verdict"].values())
        assert max(report["parsers"], key=lambda parser: parser["accuracy"])["name"] == "input2"


def test_the_warning_names_a_family_and_stops_once_there_is_annotation(trailing):
    trailing(1)
    parses = [LEVEL[0], *(noisy(LEVEL[1], seed, 0.01) for seed in (5, 6))]
    (warning,) = gambles(report_on(parses))
    assert "'input2', 'input3' make the same mistakes" in warning
    assert "--corrections" in warning
    assert not gambles(report_on(parses, labelled=GOLD))


def test_fit_rank_and_a_saved_model_have_the_merges_verdict():
    verdict = depagg.merge(SYSTEMS).to_dict()["verdict"]
    depagg.fit(SYSTEMS).save(file := io.StringIO())
    assert depagg.Model.load(opened(file.getvalue())).to_dict()["verdict"] == verdict
    assert depagg.rank(SYSTEMS).to_dict()["verdict"] == verdict
    damaged = json.loads(file.getvalue())
    damaged["outlook"]["chance_best"][0] = 2
    with pytest.raises(depagg.DepaggError, match="damaged"):
        depagg.Model.load(opened(json.dumps(damaged)))


def test_an_older_model_names_nobody():
    report = depagg.Model.load(HERE / "0.2.0/models/plain.json").to_dict()
    assert {parser["chance_best"] for parser in report["parsers"]} == {None}
    assert not any(report["verdict"].values())


@pytest.mark.parametrize(
    ("parses", "options", "said"),
    [
        (ONE_AHEAD, [], "is probably the best parser"),
        (LEVEL, [], "cannot be told apart"),
        (LEVEL, ["--gold", GOLD], "By the gold"),
    ],
)
def test_the_terminal_says_so(tmp_path, parses, options, said):
    assert said in " ".join(run("rank", *save(tmp_path, *parses), *options).output.split())
