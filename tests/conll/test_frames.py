"""Data frames that were saved as text, UDPipe's replies, and columns that nothing declares."""

import gzip
import io
import json
from functools import partial

import pytest

import depagg
from depagg import DepaggError
from depagg.conll import frames
from tests.parses import merged, opened
from tests.support import GOLD, SYSTEMS, row, rows_of, run, save, sentence
from tests.treebanks import random_parse, random_text

TEXT = (
    '# newdoc id = tale one\n# newpar\n# sent_id = 1\n# text = Say "NA", \\ ;\n'
    + row(1, "Say", 0, "root", lemma="say", upos="VERB", feats="Mood=Imp|VerbForm=Fin")
    + row(2, '"', 3, "punct", lemma='"', upos="PUNCT", xpos="``", misc="SpaceAfter=No")
    + row(3, "NA", 1, "obj", lemma="NA", upos="PROPN", misc="SpaceAfter=No")
    + row(4, '"', 3, "punct", lemma='"', upos="PUNCT", misc="SpaceAfter=No")
    + row(5, ",", 6, "punct", lemma=",", upos="PUNCT")
    + row(6, "\\", 1, "dep", lemma="\\", upos="SYM")
    + row(7, ";", 1, "punct", lemma=";", upos="PUNCT", misc="SpacesAfter=\\n")
    + "\n# newpar\n# sent_id = 2\n# text = na 10 000 # _\n"
    + sentence("na=2 em/3/case/ADP a/3/det/DET 10~000/0/root/NUM #/3/dep/SYM _/3/dep/SYM")
    + sentence("Go/0/root/VERB", "newdoc id = 2", "newpar", "sent_id = 1", "text = Go")
).replace("~", " ")
NAMES = "doc_id paragraph_id sentence_id sentence token_id token lemma upos xpos feats"
NAMES = [*NAMES.split(), "head_token_id", "dep_rel", "deps", "misc"]


def frame_of(text):
    """The rows that R's udpipe makes of CoNLL-U, with None for NA."""
    rows, said, paragraph = [], {}, 0
    for line in filter(None, text.split("\n")):
        if line.startswith("#"):
            key, _, value = line[2:].partition(" = ")
            said[key] = value
            paragraph = 0 if key == "newdoc id" else paragraph + (key == "newpar")
        else:
            id, form, *rest = line.split("\t")
            place = said.get("newdoc id"), paragraph, said["sent_id"], said["text"]
            rows.append([*place, id, form, *(None if cell == "_" else cell for cell in rest)])
    return rows


def saved(text, delimiter, quoting, escape='""', missing="NA", row_names=None):
    """Write a frame as R's writers do. `row_names` is what the header has above them."""

    def written(cell):
        if not isinstance(cell, str):
            return missing if cell is None else str(cell)
        is_quoted = quoting == "all" or (quoting == "needed" and {delimiter, '"'} & set(cell))
        return '"{}"'.format(cell.replace('"', escape)) if is_quoted else cell.replace('"', escape)

    header, rows = NAMES, frame_of(text)
    if row_names is not None:
        header, rows = row_names + header, [[str(at), *each] for at, each in enumerate(rows, 1)]
    return "".join(delimiter.join(map(written, cells)) + "\n" for cells in [header, *rows])


# As R 4.5, readr 2.2 and data.table write them.
WRITERS = {
    "write.csv": partial(saved, delimiter=",", quoting="all", row_names=[""]),
    "write.csv2": partial(saved, delimiter=";", quoting="all"),
    "write.table": partial(saved, delimiter=" ", quoting="all", escape='\\"', row_names=[]),
    "write.table with tabs": partial(saved, delimiter="\t", quoting="all", escape='\\"'),
    "write.table bare": partial(saved, delimiter="\t", quoting="none", escape='"', row_names=[]),
    "write_csv": partial(saved, delimiter=",", quoting="needed"),
    "write_tsv": partial(saved, delimiter="\t", quoting="none"),
    "write_delim": partial(saved, delimiter=" ", quoting="needed"),
    "pandas with NaN": partial(saved, delimiter=",", quoting="needed", missing="NaN"),
    "pandas as text": partial(saved, delimiter="\t", quoting="needed", missing="None"),
    "fwrite": partial(saved, delimiter=",", quoting="needed", missing=""),
    "fwrite with tabs": partial(saved, delimiter="\t", quoting="needed", missing=""),
}
CSV = WRITERS["write.csv"](TEXT)


def refusal(*contents, **options):
    with pytest.raises(DepaggError) as raised:
        merged(*contents, **options)
    return raised.value


@pytest.mark.parametrize("writer", WRITERS)
def test_a_frame_gives_the_parse_that_it_was_made_of(writer):
    result = merged(WRITERS[writer](TEXT))
    assert (result.text, result.warnings) == (TEXT, ())


@pytest.mark.parametrize("writer", ["write.csv", "write.table", "fwrite"])
def test_the_tag_na_is_kept_where_a_missing_value_looks_otherwise(writer):
    tagged = TEXT.replace("PROPN\t_", "PROPN\tNA")
    assert merged(WRITERS[writer](tagged)).text == tagged


def test_a_lemma_that_looks_missing_is_kept_and_so_is_a_range_as_stanza_gives_it():
    text = TEXT.replace("Say\tsay", "Say\tnan")
    assert merged(WRITERS["fwrite"](text).replace(",1-2,", ',"(1, 2)",')).text == text


@pytest.mark.parametrize("point", ".,")
def test_numbers_may_have_a_decimal_point_or_comma(point):
    table = "paragraph_id;id;form;head;deprel\n0.0;1.0;Yes;0.0;root\n0.0;1.0;No;0.0;root\n"
    result = merged(table.replace(".", point))
    assert (result.text, result.warnings) == (sentence("Yes/0/root") + sentence("No/0/root"), ())


def test_a_table_that_lacks_a_needed_column_is_told_which():
    error = refusal(CSV.replace("head_token_id", "governor"))
    assert (error.line, error.cause) == (1, "this table's header names no column `head`")


def test_a_frame_is_converted_once(monkeypatch, folder):
    converted, convert = [], frames._word
    monkeypatch.setattr(frames, "_word", lambda *row: converted.append(row) or convert(*row))
    depagg.merge(save(folder, CSV, TEXT))
    assert len(converted) == len(frame_of(TEXT))


def test_titles_a_repeated_header_and_windows_marks_change_nothing():
    header, *rows = CSV.splitlines(keepends=True)
    joined = "".join(["My parses,,,\n\n", header, *rows[:7], "\ufeff", header, *rows[7:], ",,,\n"])
    assert merged(joined.replace("\n", "\r\n").encode("utf-16")).text == TEXT


def test_columns_are_found_by_name_in_any_order_and_others_are_ignored():
    table = (
        "Head,ID,start_char,DepRel,Text,UPOS\n2,1,0,nsubj,I,PRON\n0,2,2,root,go,VERB\n"
        "0,1,5,root,Yes,INTJ\n0,1,9,root,No,INTJ\n"
    )
    result = merged(table)
    sentences = ["I/2/nsubj/PRON go/0/root/VERB", "Yes/0/root/INTJ", "No/0/root/INTJ"]
    assert (result.text, result.warnings) == ("".join(map(sentence, sentences)), ())


def test_a_token_of_line_breaks_is_left_out_and_later_lines_keep_their_numbers():
    table = (
        "sentence_id,token_id,token,lemma,pos,head_token_id,dep_rel\n1,1,Go,go,VERB,1,ROOT\n"
        '1,2,"\n","\n",SPACE,1,dep\n2,1,Stay,stay,VERB,1,ROOT\n'
    )
    assert [[word.form for word in rows] for rows in rows_of(merged(table).text)] == [
        ["Go"],
        ["Stay"],
    ]
    assert refusal(table + "2,2,here,here,ADV,7,advmod\n").line == 7
    assert refusal(table + "2,2,here\n").line == 7


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"3","case"', '"9","case"', "HEAD is 9"),
        ('"3","case"', '"x","case"', "not a number"),
        ('"3","case"', '"3"', "14 columns, but the table has 15"),
        ('"3","case"', '"3","case', "a quote that is never closed"),
    ],
)
def test_a_fault_is_named_by_the_tables_own_line_or_skipped(old, new, cause):
    error = refusal(CSV.replace(old, new))
    assert (error.line, cause in error.cause) == (10, True)
    result = merged(CSV.replace(old, new), TEXT, TEXT, skip_invalid=True)
    assert rows_of(result.text) == rows_of(TEXT)


def test_a_frame_that_is_sampled_and_cut_into_blocks_merges_as_its_conllu_does(monkeypatch, folder):
    monkeypatch.setattr("depagg.corpus.blocks.BLOCK_ROWS", 400)
    monkeypatch.setattr("depagg.corpus.sample.SAMPLE_ROWS", 600)
    monkeypatch.setattr("depagg.corpus.sample._EXCERPT_WORDS", 100)
    monkeypatch.setattr("depagg.conll.frames._LINES_AT_ONCE", 37)
    first, *others = (random_parse(random_text(0, 200), seed) for seed in range(3))
    packed = gzip.compress(WRITERS["write.table"](first).encode())
    table, plain, *files = save(folder, packed, first, *others)
    texts = [depagg.merge([each, *files], confidence=True).text for each in (table, plain)]
    assert texts[0] == texts[1]


def test_a_frame_serves_as_gold_and_check_gives_its_lines(tmp_path):
    gold = GOLD.read_text()
    table = WRITERS["write_csv"](gold)
    scores = depagg.evaluate(opened(table), SYSTEMS[0]).systems[0]
    assert scores.las == depagg.evaluate(GOLD, SYSTEMS[0]).systems[0].las
    suspects = depagg.check(*save(tmp_path, table), SYSTEMS, top=5).suspects
    rows = [frame_of(gold)[suspect.line - 2] for suspect in suspects]
    assert [(each.sent_id, each.form) for each in suspects] == [(x[2], x[5]) for x in rows]
    assert len(suspects) == 5


def test_check_takes_a_frame_from_a_pipe():
    assert depagg.check(opened(CSV), [opened(TEXT)]).to_dict()["words"] == 13


def reply(text, **layout):
    said = {"model": "english-ewt-ud-2.15-241121", "acknowledgements": ["UDPipe 2"]}
    return json.dumps(said | {"result": text}, **layout) + "\n"


@pytest.mark.parametrize("layout", [{}, {"indent": 1, "ensure_ascii": False}, {"sort_keys": True}])
def test_udpipes_reply_gives_the_parse_in_it(layout):
    text = TEXT.replace("Go", "Jdě")
    assert merged(reply(text, **layout)).text == text


def test_replies_may_follow_one_another_and_pass_the_limit_of_a_line(monkeypatch):
    monkeypatch.setattr("depagg.conll.inputs.MAX_LINE_BYTES", 200)
    first, second = TEXT.split("# newdoc id = 2")
    assert merged(reply(first) + reply("# newdoc id = 2" + second)).text == TEXT
    assert merged(f"[{reply(first)}, {reply('# newdoc id = 2' + second)}]").text == TEXT


@pytest.mark.parametrize(
    ("content", "cause"),
    [(reply(TEXT)[:-40], "cut short"), (reply(None), "no text under"), (reply("\0"), "no text")],
    ids=["cut", "null", "NUL"],
)
def test_a_broken_reply_is_refused(content, cause):
    assert cause in refusal(content).cause


@pytest.mark.parametrize("treebank", [CSV, reply(TEXT)], ids=["frame", "reply"])
def test_apply_asks_for_the_conllu_itself(treebank):
    with pytest.raises(DepaggError, match="Save the treebank as CoNLL-U"):
        depagg.apply(opened(treebank), opened(TEXT.replace("1\tdep", "3\tdep")), io.BytesIO())


def with_columns(text, extra):
    return "".join(f"{x}{extra}\n" if x[:1].isdigit() else f"{x}\n" for x in text.splitlines())


@pytest.mark.parametrize("extra", ["\tx", "\t_\t_", "\t3\tlex:a\tok"])
@pytest.mark.parametrize(
    "command",
    [
        "check wide",
        "check gold --treebank wide",
        "merge gold wide",
        "merge gold --segmentation unparsed",
        "merge gold --corrections wide",
        "eval --gold wide gold",
    ],
)
def test_undeclared_columns_get_a_message_with_a_line_that_declares_them(folder, command, extra):
    gold = sentence("I/2/nsubj/PRON go/0/root/VERB", "sent_id = 1")
    wide = with_columns(gold, extra)
    (folder / "gold").write_text(gold)
    (folder / "wide").write_text(wide)
    (folder / "unparsed").write_text(with_columns(sentence("I/_/_/PRON go/_/_/VERB"), extra))
    done = run(*command.split())
    assert f"{10 + extra.count(chr(9))} columns, not 10" in done.stderr
    declaration = done.stderr.split("`")[1]
    assert rows_of(merged(f"{declaration}\n{wide}", gold).text) == rows_of(gold)


def test_a_parser_whose_every_row_is_skipped_is_told_why():
    gold = sentence("I/2/nsubj/PRON go/0/root/VERB")
    assert "13 columns" in refusal(gold, with_columns(gold, "\t3\ta\tb"), skip_invalid=True).cause
