"""Tables as crowds and annotation teams really give them."""

import io
import json

import numpy as np
import pytest

from depagg import DepaggError, aggregate
from depagg.votes import ballots
from scripts.bench.crowds import Crowd, sample_crowd
from tests.support import PANELS, run

REAL = PANELS.parent / "extras" / "votes"
METHODS = "independent", "independent-observed", "exchangeable", "families"
WIDE = "item,ann,bob,cy\nq1,cat,cat,dog\nq2,,dog,dog\nq3,cat,dog,\n"
LONG = [("q1", "ann", "cat"), ("q1", "bob", "cat"), ("q1", "cy", "dog"), ("q2", "bob", "dog")]
LONG += [("q2", "cy", "dog"), ("q3", "ann", "cat"), ("q3", "bob", "dog")]


def read(text, **options):
    return aggregate(io.BytesIO(text.encode()), **options)


def on_crowd(crowd, seed, method):
    truth, tasks, workers, labels = sample_crowd(crowd, seed)
    gold = dict(enumerate(truth))
    return aggregate(tasks=tasks, workers=workers, labels=labels, method=method, gold=gold)


@pytest.mark.skipif(not REAL.is_dir(), reason="the real tables are not in ../shared/extras/votes")
@pytest.mark.parametrize("table", ["web", "MS"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_beats_the_vote_on_real_crowds(table, method):
    result = aggregate(REAL / table / "votes.csv", method=method, gold=REAL / table / "truth.csv")
    assert result.scores.accuracy > result.scores.vote + 5


@pytest.mark.skipif(not REAL.is_dir(), reason="the real tables are not in ../shared/extras/votes")
def test_independent_observed_gives_way_where_tasks_have_one_or_two_votes():
    votes = np.loadtxt(REAL / "MS" / "votes.csv", int, delimiter=",", skiprows=1)
    busiest = votes[np.isin(votes[:, 1], np.argsort(-np.bincount(votes[:, 1]))[:4])].tolist()
    result = aggregate(busiest, method="independent-observed", gold=REAL / "MS" / "truth.csv")
    assert result.method == "exchangeable"
    assert result.scores.accuracy > result.scores.vote


def test_families_gives_way_on_a_sparse_table_and_says_so():
    result = on_crowd(Crowd(1000, 150, 5, labels=5, skew=1), 0, "families")
    assert result.scores.accuracy > result.scores.vote
    assert result.method == "exchangeable"
    assert "labels only 3.3% of the tasks" in result.warnings[0]


def test_families_names_a_pair_that_hardly_meets():
    rows = [(task, worker, task % 3) for task in range(100) for worker in "abc"]
    assert aggregate(rows, method="families").method == "families"
    result = aggregate([*rows, (0, "visitor", 1)], method="families")
    assert "'a' and 'visitor' share 1 task" in result.warnings[0]


@pytest.mark.parametrize("method", METHODS)
def test_workers_who_keep_to_one_label_do_not_take_over(method):
    result = on_crowd(Crowd(1500, 100, 5, labels=2, skew=1, stubborn=0.35), 0, method)
    assert (result.method, result.scores.accuracy) == ("vote", result.scores.vote)
    assert "keep to one label" in result.warnings[0]


def test_shared_mistakes_among_few_labels_are_no_reason_to_give_way():
    result = on_crowd(Crowd(1500, 50, 5, labels=15, lure=0.8), 0, "exchangeable")
    assert result.scores.accuracy > result.scores.vote + 3


@pytest.mark.parametrize(
    "header",
    ["item,worker,label", "Question,Annotator,Answer", "HITId,WorkerId,response", "id,model,vote"],
)
def test_the_usual_names_of_columns_are_taken(header):
    text = "\n".join(["Batch 3", header, *map(",".join, LONG)])
    assert read(text).rows() == aggregate(LONG).rows()
    records = [dict(zip(header.split(","), row, strict=True)) for row in LONG]
    assert aggregate(records).rows() == aggregate(LONG).rows()


def test_two_readings_are_refused_until_one_is_named():
    text = "item,question,rater,label,rating\n1,q,a,x,5\n"
    with pytest.raises(DepaggError, match="tasks could be in any of 'item', 'question'"):
        read(text)
    assert read(text, task_column="question").rows()[0] | {"confidence": 0} == {
        "task": "q",
        "label": "x",
        "confidence": 0,
    }
    with pytest.raises(DepaggError, match="no column 'unit'"):
        read(text, task_column="unit")


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        "Round 2;;;;\r\n" + WIDE.replace(",", ";").replace("\n", ";\r\n") + ";;;;\r\n",
        WIDE.replace("item", ""),
        WIDE.replace("item", "tweet"),
        WIDE.replace("q3", "item,ann,bob,cy\nq3"),
        "ann,item,bob,cy\ncat,q1,cat,dog\n,q2,dog,dog\ncat,q3,dog,\n",
        "\n".join(
            json.dumps({"id": task} | {who: x for q, who, x in LONG if q == task})
            for task in ("q1", "q2", "q3")
        ),
    ],
)
def test_a_wide_table_gives_what_its_long_form_does(text):
    result, expected = read(text, wide=True), aggregate(LONG)
    assert (result.rows(), result.workers) == (expected.rows(), expected.workers)


def test_a_wide_table_without_tasks_loses_no_worker():
    result = aggregate({"ann": ["a", "b", "a"], "bob": ["a", "b", "b"]}, wide=True)
    assert (result.tasks, len(result.workers)) == ([1, 2, 3], 2)


def test_columns_that_are_no_workers_are_pointed_out_and_can_be_ignored():
    text = "id,text,ann,bob,gold\n" + "".join(
        f"{n},words {n},x,{'xy'[n % 2]},x\n" for n in range(6)
    )
    assert [w.split()[2] for w in read(text, wide=True).warnings] == ["'text'", "'gold'"]
    result = read(text, wide=True, ignore_columns=["text", "Gold"])
    assert {each.worker for each in result.workers} == {"ann", "bob"}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (WIDE, {}, "pass --wide"),
        (WIDE.replace("cy", "bob"), {"wide": True}, "2 columns are named 'bob'"),
        (WIDE + "q4,cat\n", {"wide": True}, ":5: this row has 2 cells"),
        (WIDE + ",cat,,\n", {"wide": True}, ":5: this row has no task"),
        ("ann\ncat\n", {"wide": True}, ":1: a wide table needs several columns"),
        (WIDE, {"wide": True, "ignore_columns": "dee"}, "no column 'dee'"),
        (WIDE, {"wide": True, "label_column": "cy"}, "no column of workers or of labels"),
        ("task,worker,label\n1,a,x\n", {"wide": True}, "one vote in each row"),
        (WIDE, {"wide": True, "gold": {"q9": "cat"}}, "labels none of the tasks"),
        (WIDE, {"wide": True, "gold": io.StringIO("q1,cat\nq2,dog\n")}, "header task,gold"),
        (WIDE, {"wide": True, "gold": io.StringIO("id,truth\nq1,a\nq1,b\n")}, ":3: task 'q1'"),
    ],
)
def test_what_cannot_be_read_is_explained(text, options, message):
    with pytest.raises(DepaggError, match=message):
        read(text, **options)


def test_gold_scores_the_result_the_vote_and_the_workers(folder):
    (folder / "votes.csv").write_text(WIDE)
    (folder / "gold.csv").write_text("item,truth\nq1,cat\nq2,\nq3,dog\nq9,cat\n")
    plain = run("aggregate", "votes.csv", "--wide")
    result = run("aggregate", "votes.csv", "--wide", "--gold", "gold.csv", "--json", "out.json")
    assert result.stdout == plain.stdout
    report = json.loads((folder / "out.json").read_text())
    labels = [line.split(",")[1] for line in plain.stdout.split()[1::2]]
    accuracy = 100 * np.mean(np.array(labels) == ["cat", "dog"])
    assert report["scores"] == {"tasks": 2, "accuracy": accuracy, "vote": 50}
    true = {each["worker"]: each["true_accuracy"] for each in report["workers"]}
    assert true == {"ann": 50, "bob": 100, "cy": 0}
    assert "the plain vote has 50.00" in result.stderr
    assert "lack 1 task of the gold" in result.stderr
    assert run("aggregate", "votes.csv", "--wide", "--gold", "gold.csv", "-o", "gold.csv").exit_code


def test_a_title_may_come_before_the_golds_header():
    gold = io.StringIO("Round 2, final\nitem,truth\nq1,cat\n")
    assert aggregate(LONG, gold=gold).scores.accuracy == 100


@pytest.mark.parametrize("other", ["Cat", "cat.", "ｃａｔ"])
def test_a_label_spelt_in_two_ways_is_pointed_out(other):
    assert "counted as different labels" in aggregate([*LONG, ("q2", "ann", other)]).warnings[0]


def test_reading_and_fitting_report_their_progress(monkeypatch):
    monkeypatch.setattr(ballots, "_ROWS_A_STEP", 3)
    steps = []
    result = aggregate(LONG, progress=lambda stage, done, _: steps.append((stage, done)))
    assert steps[:3] == [("reading votes", 3), ("reading votes", 6), ("fitting", 1)]
    assert steps[-1] == ("fitting", result.iterations)


def test_workers_whose_names_differ_only_in_case_or_spaces_are_named():
    names = ["Ann Lee", "ann  lee", "AnnLee", "bob", "BOB", "cy", "cy2"]
    result = aggregate([(f"q{at % 2}", name, "cat") for at, name in enumerate(names)])
    (warning,) = (each for each in result.warnings if "different workers" in each)
    assert [name for name in names if f"'{name}'" in warning] == names[:5]
    assert len(result.workers) == len(names)
    assert not [each for each in aggregate(LONG).warnings if "different workers" in each]
