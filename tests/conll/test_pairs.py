import io
import json

import pytest

from depagg.conll.pairs import read_pairs
from depagg.errors import DepaggError
from tests.parses import merged, warnings_on
from tests.support import arcs_of, sentence

SPELLINGS = [
    "nsubj:pass\tcore\nobl\tother\n",
    "nsubj:pass\tcore\nobl   other",
    "nsubj:pass\t\tcore\r\nobl\t\t\tother\r\n",
    "\ufefflabel,type\nnsubj:pass,core\nobl,other\n,\n",
    'sep=;\n"Relation";"Type";\n"nsubj:pass";"core";\n"obl";"other";\n',
    "My types,\n\nlabel,type\nnsubj:pass, core\nobl, other\n",
    "# arguments\nnsubj:pass = core  # passive\n\nobl=other\nobl=other\n",
    "nsubj:pass   core\n  obl other\n",
    "label\t\ttype\nnsubj:pass\t\tcore\nobl other\n",
    "type,label\ncore,nsubj:pass\nother,obl\n",
    "nsubj:pass: core\nobl: other\n",
    "nsubj:pass -> core\nobl -> other\n",
    '{"nsubj:pass": "core",\n "obl": "other"}',
    '```json\n// mine\n{"nsubj:pass": "core", "obl": "other"}\n```\n',
    "nsubj:pass = 'core'\nobl = 'other'\n",
    "nsubj:pass: core,\nobl: other,\n",
    "nsubj:pass → ‘core’;\nobl → “other”;  // the rest\n",
    '[labels]\n"nsubj:pass" = "core"\nobl = "other"\n',
    "---\n- 'nsubj:pass': core\n- obl: other\n",
    '"nsubj:pass":"core",\n"obl":"other"\n',
    "    ('nsubj:pass', 'core'),\n    ('obl', 'other'),\n",
    "# mine\nTYPES = {'nsubj:pass': 'core',  # passive\n 'obl': \"other\",}\n",
    "| label | type |\n|:--|---|\n| `nsubj:pass` | core |\n| obl | other |\n",
    "note,label,type\n,nsubj:pass,core\nrare,obl,other\n",
    ",label,type\n0,nsubj:pass,core\n1,obl,other\n",
]
WEIGHTS = [
    "LAS,parser\n84.2,a\n80,b\n",
    "84.2 a\n80 b\n",
    'parser,LAS,remarks\na,84.2,"best, so far"\nb,80,\n',
    "parser\tUAS\tLAS (%)\tscore\na\t\t84.2\t1\nb\t85\t80\t2\n",
    "parser,LAS\na,84.2,new model\nb,80\n",
    "a 84.2 the new model, from May\nb 80\n",
    "a\t84.2\tbest\nb\t80\told; slow\n",
    "Modell;Wert;Notiz\na;84.2;neu\nb;80;alt\n",
    "{'a': 84.2, 'b': 80}",
]


@pytest.mark.parametrize("text", WEIGHTS)
def test_reads_the_ways_people_list_scores(text):
    assert read_pairs(io.StringIO(text), numbers=True) == {"a": "84.2", "b": "80"}


@pytest.mark.parametrize("text", ["a,84,2\nb,80,1\n", "parser,LAS\na,84,2\n", "a 88.0 84.2\n"])
def test_two_numbers_without_titles_are_refused(text):
    with pytest.raises(DepaggError, match="expected a key and a value"):
        read_pairs(io.StringIO(text), numbers=True)


def test_a_decimal_comma_separates_nothing_among_spaces():
    pairs = read_pairs(io.StringIO("a 84,2\nb 80\nc 79\n"), numbers=True)
    assert pairs == {"a": "84,2", "b": "80", "c": "79"}


def test_a_long_json_map_gives_the_line_of_its_last_key():
    text = json.dumps({f"é{n}": "x" for n in range(20_000)} | {"last": []}, indent=0)
    with pytest.raises(DepaggError, match="'last' is not a name") as caught:
        read_pairs(io.StringIO(text))
    assert caught.value.line == 20_002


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
        ("label = type\nobl = core = old\nmy run = core\n", 2, "expected a key and a value"),
        ("obl\tcore\nmy run;core\n", 2, "expected a key and a value"),
        ("a x\nb: y\n", 2, "expected a key and a value"),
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


def test_a_map_and_weights_as_people_save_them_take_effect():
    files = sentence("a/0/root b/1/obj"), sentence("a/0/root b/1/obl")
    for best, label in ("input1", "dobj"), ("input2", "obl"):
        scores = "".join(f"{90 if x == best else 50},{x},old\n" for x in ("input1", "input2"))
        given = {"label_map": "obj = 'dobj',\n", "weights": "LAS,parser,note\n" + scores}
        result = merged(*files, method="families", **{k: io.StringIO(v) for k, v in given.items()})
        assert arcs_of(result.text)[0][1][2] == label
        assert not warnings_on("the label map", result)


def test_a_label_map_that_renames_nothing_gets_a_warning():
    result = merged(*[sentence("a/0/root b/1/dobj")] * 3, label_map={"obj": "dobj"})
    assert warnings_on("the label map renames no label", result)


def test_a_stray_quote_does_not_reach_a_label():
    with pytest.raises(DepaggError, match="cannot be a label"):
        merged(*[sentence("a/0/root b/1/obj")] * 3, label_map=io.StringIO("obj = 'dobj\n"))
