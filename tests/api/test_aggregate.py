import csv
import gzip
import io
import json
from collections import Counter, namedtuple

import numpy as np
import pytest

from depagg.api.aggregate import aggregate
from depagg.errors import DepaggError
from scripts.bench.crowds import Crowd, sample_crowd
from scripts.paper.naive_bayes import BALANCED, TYPE_OF, sample_panel

COLUMNS = ("task", "worker", "label")
MATRIX = [["cat", "cat", "dog"], ["owl", None, "owl"], ["dog", "eel", "eel"]]
TRIPLES = [(t, w, label) for t, row in enumerate(MATRIX) for w, label in enumerate(row) if label]
BY_COLUMN = dict(zip(COLUMNS, zip(*TRIPLES, strict=True), strict=True))


class Frame:
    """As little of a data frame as `aggregate` may rely on."""

    def __init__(self, data):
        self.columns, self._data = list(data), data

    def __getitem__(self, name):
        return np.array(self._data[name])


def crowd_rows(seed=0):
    truth, *columns = sample_crowd(Crowd(600, 12, 4, labels=30, lure=0.5), seed)
    return truth, np.stack(columns, axis=1).tolist()


@pytest.mark.parametrize(
    "given",
    [
        {"votes": TRIPLES},
        {"votes": iter([dict(zip(COLUMNS, row, strict=True)) for row in TRIPLES])},
        {"votes": [namedtuple("Vote", COLUMNS[::-1])(*row[::-1]) for row in TRIPLES]},
        {"votes": BY_COLUMN},
        {"votes": Frame(BY_COLUMN)},
        {"votes": np.rec.fromrecords(TRIPLES, names=COLUMNS)},
        {f"{name}s": np.array(values) for name, values in BY_COLUMN.items()},
        {"matrix": MATRIX},
        {"matrix": np.array([[label or "-" for label in row] for row in MATRIX]), "missing": "-"},
        {"matrix": Frame(dict(zip("abc", zip(*MATRIX, strict=True), strict=True)))},
    ],
)
def test_takes_votes_in_every_shape(given, capsys):
    result = aggregate(**given, method="vote")
    assert (result.tasks, result.labels) == ([0, 1, 2], ["cat", "owl", "eel"])
    assert result.confidence.tolist() == [2 / 3, 1, 2 / 3]
    assert capsys.readouterr() == ("", "")


def test_the_vote_agrees_with_counting():
    rows = crowd_rows()[1]
    counts = [Counter(label for _, _, label in rows[at : at + 4]) for at in range(0, len(rows), 4)]
    leaders = [[label for label in each if each[label] == max(each.values())] for each in counts]
    result = aggregate(rows, method="vote")
    assert result.labels == [min(each, key=str) for each in leaders]
    assert result.ties == sum(len(each) > 1 for each in leaders)


@pytest.mark.parametrize("method", ["independent", "exchangeable"])
def test_models_beat_the_vote_and_rate_the_workers(method):
    truth, rows = crowd_rows()
    result = aggregate(rows, method=method)
    assert np.mean(result.labels == truth) > np.mean(aggregate(rows, method="vote").labels == truth)
    for rating in result.workers:
        right = [label == truth[task] for task, worker, label in rows if worker == rating.worker]
        assert rating.votes == len(right)
        assert rating.accuracy == pytest.approx(100 * np.mean(right), abs=12)


@pytest.mark.parametrize("method", ["vote", "independent", "independent-observed", "exchangeable"])
def test_row_order_and_workers_names_do_not_matter(method):
    rows = crowd_rows()[1]
    shuffled = np.random.default_rng(1).permutation(rows).tolist()
    renamed = [(task, f"w{99 - worker}", label) for task, worker, label in shuffled]
    first, second = (aggregate(each, method=method).rows() for each in (rows, renamed))
    assert first == sorted(second, key=lambda row: row["task"])


@pytest.mark.slow
def test_true_and_inferred_types_help_on_the_papers_data():
    panels = [sample_panel(BALANCED, 5, seed) for seed in range(5)]
    untyped, typed, inferred = (
        np.mean(
            [
                aggregate(matrix=votes, method="exchangeable", **options).labels == truth
                for truth, votes in panels
            ]
        )
        for options in ({}, {"type_map": dict(enumerate(TYPE_OF))}, {"types": "auto"})
    )
    assert min(typed, inferred) > untyped + 0.02


def test_a_type_map_may_leave_labels_out():
    result = aggregate(TRIPLES, type_map=io.StringIO("cat pet\ndog pet\nowl bird\nyak cattle\n"))
    assert result.types == {"cat": "pet", "dog": "pet", "eel": "(unlisted)", "owl": "bird"}
    assert set(result.alpha) == {"pet", "bird", "(unlisted)"}
    assert "lacks 1 label, such as 'eel'" in result.warnings[0]


def test_nan_is_a_skip_and_a_task_with_no_votes_has_no_label():
    result = aggregate(matrix=np.array([[0, 0, np.nan], [np.nan] * 3, [2, 1, 1]]))
    assert result.labels == [0, None, 1]
    assert result.confidence[1] == 0
    assert result.warnings == ["1 task had no vote, and so no label"]


def test_values_are_compared_by_their_text():
    rows = [(1, "a", 7), ("1", "b", 7.0), (1.0, "c", " 7"), (2, "a", True), (2, "b", 1)]
    assert aggregate(rows, method="vote").confidence.tolist() == [1, 0.5]


@pytest.mark.parametrize(
    ("rows", "options", "warning"),
    [
        ([*TRIPLES, TRIPLES[0]], {}, "1 repeated vote counted only once"),
        ([*TRIPLES, (1, 1, "NA")], {}, "pass --missing 'NA'"),
        ([*TRIPLES, (1, 1, "Owl")], {}, "'Owl' and 'owl' are counted as different"),
        (TRIPLES, {"method": "vote", "types": "auto"}, "makes no use of types"),
        (TRIPLES[:2], {}, "two workers"),
        (TRIPLES[:1], {}, "nothing to compare"),
    ],
)
def test_warns_of_doubtful_input(rows, options, warning):
    assert any(warning in each for each in aggregate(rows, **options).warnings)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "exactly one way"),
        ({"votes": TRIPLES, "matrix": MATRIX}, "exactly one way"),
        ({"votes": []}, "no votes"),
        ({"votes": 3}, "must be a sequence"),
        ({"votes": np.zeros((4, 3))}, "matrix=array"),
        ({"votes": [(1, 2, 3), (1, 2)]}, "row 1: this is not a dict or a triple"),
        ({"votes": [{"task": 1, "label": 2}]}, "row 0: there is no column 'worker'"),
        ({"votes": [(1, 2, [3])]}, "a list or an object"),
        ({"votes": [*TRIPLES, (0, 2, "cat")]}, "row 8: .*gave it 'dog' in row 2"),
        ({"tasks": [1], "workers": [1, 2], "labels": [1]}, "1 tasks, 2 workers"),
        ({"matrix": [[1, 2], [1]]}, "row 1 has 1 label"),
        ({"votes": {name: {0: "x"} for name in COLUMNS}}, "must be a sequence, not dict"),
        ({"matrix": [1, 2]}, "must be a sequence"),
        ({"votes": TRIPLES, "method": "best"}, "unknown method"),
        ({"votes": TRIPLES, "types": "root"}, "unknown types"),
        ({"votes": TRIPLES, "types": "auto", "type_map": {"cat": 1}}, "only one"),
        ({"votes": TRIPLES, "type_map": {"pet": "cat"}}, "none of the votes' labels"),
        ({"votes": TRIPLES, "n_categories": 3}, "4 labels"),
    ],
)
def test_bad_input_is_explained(given, message):
    with pytest.raises(DepaggError, match=message):
        aggregate(**given)


def test_too_many_types_are_refused_before_they_fill_memory():
    labels = np.arange(5000)
    with pytest.raises(DepaggError, match="5,000 types are too many"):
        aggregate(matrix=labels[:, None], type_map=dict(enumerate(labels)))


def test_the_output_format_follows_the_name(tmp_path):
    result = aggregate(TRIPLES[:5], method="vote")
    for name in ("out.tsv", "out.jsonl.gz"):
        result.write(tmp_path / name)
    assert (tmp_path / "out.tsv").read_text().split("\n")[:2] == [
        "task\tlabel\tconfidence",
        "0\tcat\t0.666667",
    ]
    last = gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).splitlines()[-1]
    assert json.loads(last) == {"task": 1, "label": "owl", "confidence": 1.0}
    with pytest.raises(DepaggError, match=r"not written as \.xlsx"):
        result.write(tmp_path / "out.xlsx")


def test_formulas_stay_text_and_numbers_stay_numbers():
    labels = ["=1+1", "@SUM(A1)", "-2+3", "+cmd", "-1", "-0.5e3", 'a,"b"\nc', "x;=1"]
    file = io.StringIO()
    aggregate([(label, "w", label) for label in labels]).write(file)
    rows = list(csv.DictReader(io.StringIO(file.getvalue())))
    expected = ["'" + label for label in labels[:4]] + labels[4:]
    assert [row["label"] for row in rows] == [row["task"] for row in rows] == expected
    assert '"x;=1"' in file.getvalue()


def test_the_votes_cannot_be_overwritten(tmp_path):
    path = tmp_path / "votes.csv"
    path.write_text("task,worker,label\n1,a,x\n")
    with pytest.raises(DepaggError, match="also an input"):
        aggregate(path).write(path)
