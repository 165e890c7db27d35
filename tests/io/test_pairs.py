import io

import pytest

from depagg.errors import DepaggError
from depagg.io.pairs import read_pairs

SPELLINGS = [
    "nsubj:pass\tcore\nobl\tother\n",
    "nsubj:pass\tcore\nobl   other",
    "nsubj:pass\t\tcore\r\nobl\t\t\tother\r\n",
    "\ufefflabel,type\nnsubj:pass,core\nobl,other\n,\n",
    'sep=;\n"Relation";"Type";\n"nsubj:pass";"core";\n"obl";"other";\n',
    "My types,\n\nlabel,type\nnsubj:pass, core\nobl, other\n",
    "# arguments\nnsubj:pass = core  # passive\n\nobl=other\nobl=other\n",
    "nsubj:pass   core\n  obl other\n",
    "type,label\ncore,nsubj:pass\nother,obl\n",
    "nsubj:pass: core\nobl: other\n",
    "nsubj:pass -> core\nobl -> other\n",
    '{"nsubj:pass": "core",\n "obl": "other"}',
]


@pytest.mark.parametrize("text", SPELLINGS)
def test_reads_the_ways_people_write_a_mapping(text):
    assert read_pairs(io.StringIO(text)) == {"nsubj:pass": "core", "obl": "other"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("my run.conllu\t0.5\n", {"my run.conllu": "0.5"}),
        ('"my run.conllu" 0.5\n', {"my run.conllu": "0.5"}),
        ("a;0,5\n", {"a": "0,5"}),
        ('{"a": 0.50, "b": 2}', {"a": "0.50", "b": "2"}),
        ('"#tag",topic\n"Paris, TX",place\n', {"#tag": "topic", "Paris, TX": "place"}),
        ("cat,animal\nname,type\n", {"cat": "animal", "name": "type"}),
    ],
)
def test_keeps_keys_and_values_as_written(text, expected):
    assert read_pairs(io.StringIO(text)) == expected


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a x\n# note\na y\n", 3, "'a' is given both 'x' and 'y'"),
        ('{"a": "x",\n"a": "y"}', 2, "'a' is given both 'x' and 'y'"),
        ("My types\na\tx\nb\ty\n", 1, "expected a key and a value"),
        ("a x\nb, y\n", 2, "expected a key and a value"),
        ("a,x\nb\n", 2, "expected a key and a value"),
        ("a,x\nb,y,z\n", 2, "expected a key and a value"),
        ("a, x\nb y\n", 2, "expected a key and a value"),
        ('{"a": ["x"]}', 1, "not a name or a number"),
        ('{"a":\n}', 2, "not valid JSON"),
        ("# nothing\n", None, "no pairs"),
    ],
)
def test_errors_name_the_file_and_line(tmp_path, text, line, cause):
    path = tmp_path / "map.txt"
    path.write_text(text)
    with pytest.raises(DepaggError, match=cause) as caught:
        read_pairs(path)
    assert (caught.value.file, caught.value.line) == (str(path), line)
