import gzip
import io
import json

import pytest

from depagg import aggregate
from depagg.errors import DepaggError

CSV = "task,worker,label\n007,ann,café\n007,bob,café\n007,cy,tea\n8,ann,None\n"
RECORDS = [
    dict(zip(("task", "worker", "label"), line.split(","), strict=True)) for line in CSV.split()[1:]
]
SAVED = {
    "plain": CSV,
    "excel": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old mac": CSV.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CSV.replace(",", ";"),
    "unicode text": CSV.replace(",", "\t").encode("utf-16"),
    "title and padding": "Batch 3,,,\n,,,\n" + CSV.replace("\n", ",\n") + ",,,\n",
    "typed": CSV.replace("task,worker,label", "Task , WORKER,Label").replace(",", ", ") + "# end\n",
    "index column": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CSV.split())),
    "joined": CSV.replace("8,", "\ufefftask,worker,label\n8,"),
    "decomposed": CSV.replace("é", "e\u0301", 1),
    "skips": CSV + "8,bob,\n",
    "gzip": gzip.compress(CSV.encode()),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)),
    "fenced json": f"```json\n// votes\n{json.dumps(RECORDS)}\n```",
    "json array": json.dumps(RECORDS, indent=2),
}


def read(content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    return aggregate(io.BytesIO(data), method="vote", **options)


@pytest.mark.parametrize("how", SAVED)
def test_reads_tables_as_they_are_really_saved(how):
    result = read(SAVED[how])
    assert (result.tasks, result.labels) == (["007", "8"], ["café", "None"])
    assert result.confidence.tolist() == [2 / 3, 1]


def test_other_columns_and_encodings_can_be_named():
    data = "note;answer;item;model\nx;café;1;a\n".encode("cp1252")
    columns = {"task_column": "item", "worker_column": "model", "label_column": "answer"}
    assert read(data, encoding="cp1252", **columns).labels == ["café"]


def test_quoted_cells_may_hold_anything():
    assert read('task,worker,label\n1,a,"x, ""y""\nz"\n').labels == ['x, "y"\nz']


@pytest.mark.parametrize("labels", [['"', '"'], ['"Hi" she said', "x"]])
def test_a_quote_in_unquoted_tsv_is_a_character(labels):
    assert read("task\tworker\tlabel\n1\ta\t{}\n2\ta\t{}\n".format(*labels)).labels == labels


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ("\n", None, "this file is empty"),
        (",,\n", 1, "no column 'task'"),
        ("task,worker,label\n", None, "no votes"),
        ("Title\ntask;who;label\n1;a;x\n", 2, "no column 'worker'; the columns are 'task', 'who'"),
        ("task,worker,label,label\n1,a,x,y\n", 1, "2 columns are named 'label'"),
        (CSV + "007,cy,milk\n", 6, "'cy' gives task '007' the label 'milk', but .*'tea' on line 4"),
        (CSV + "9,ann,Paris, TX\n", 6, "4 cells, but the header has 3"),
        (CSV + "9,an", 6, "2 cells, but the header has 3"),
        (CSV + '9,ann,"a\nb"\n,bob,x\n', 8, "this vote has no task"),
        (CSV + '9,ann,"open\n9,bob,x\n', 6, "quote may be left open"),
        (json.dumps(RECORDS[0]) + '\n{"task": 1,\n', 2, "not valid JSON"),
        (json.dumps(RECORDS[0]) + '\n{"task": 1, "worker": 2}\n', 2, "no column 'label'"),
        (json.dumps(RECORDS)[:-1], 1, "never closed"),
        ('{"task": 1, "worker": 2, "label": ["x"]}', 1, "a list or an object"),
    ],
)
def test_errors_name_the_file_and_line(tmp_path, content, line, message):
    path = tmp_path / "votes.csv"
    path.write_text(content, encoding="utf-8")
    with pytest.raises(DepaggError, match=message) as caught:
        aggregate(path)
    assert (caught.value.file, caught.value.line) == (str(path), line)
