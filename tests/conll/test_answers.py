"""Language models' answers, as they come: tables, short rows, fences and headings."""

import re

import pytest

import depagg
from tests.conll.samples import conll09, laid_out
from tests.parses import comments_of, merged, opened, scored
from tests.support import REPOSITORY, arcs_of, row, run, save, sentence, words_of
from tests.treebanks import blocks_of

HERONS = (
    row(1, "Herons", 2, "nsubj", lemma="heron", upos="NOUN", xpos="NNS", feats="Case=Nom|Num=Pl")
    + row(2, "wade", 0, "root", lemma="wade", upos="VERB", xpos="VBP")
    + row(3, "2", 4, "nummod", lemma="2", upos="NUM", xpos="CD")
    + row(4, "#", 2, "obj", lemma="#", upos="SYM", xpos="SYM")
    + "\n"
)
TEXT = HERONS + HERONS.replace("Herons", "Ducks").replace("heron", "duck")
LAYOUTS = [
    "id form head deprel",
    "id form deprel head",
    "id form upos head deprel",
    "id form lemma head deprel",
    "id form upos deprel head",
    "id form head deprel upos",
    "id form lemma upos head deprel",
    "id form upos xpos head deprel",
    "id form upos feats head deprel",
    "id form lemma upos xpos feats head deprel",
    "id form lemma upos xpos feats head deprel deps misc",
]
TITLES = {"id": "#", "form": "Word", "upos": "POS", "head": "Head", "deprel": "Relation"}


def plain(text, layout, separator="\t"):
    return laid_out(text, lambda word: [getattr(word, x) for x in layout.split()], separator)


def table(text, layout, line="| {} |", bar=" | ", cell=str, titles=str.upper):
    names = layout.split()
    top = [list(map(titles, names)), [":---"] * len(names)]
    tables = (top + [[cell(getattr(w, x)) for x in names] for w in ws] for ws in words_of(text))
    return "".join("".join(line.format(bar.join(x)) + "\n" for x in t) + "\n" for t in tables)


STYLES = {
    "tabs": plain,
    "spaces": lambda *given: plain(*given, " "),
    "commas": lambda *given: plain(*given, ","),
    "fenced": lambda *given: f"```conllu\n{plain(*given)}```\n",
    "table": table,
    "compact table": lambda *given: table(*given, "|{}|", "|"),
    "table without edges": lambda *given: table(*given, "{}"),
    "escaped table": lambda *given: table(*given, cell=lambda x: re.sub(r"[|_]", r"\\\g<0>", x)),
    "bold table": lambda *given: table(*given, cell="**{}**".format),
    "table in other words": lambda *given: table(*given, titles=lambda x: TITLES.get(x, x)),
}


@pytest.mark.parametrize("style", STYLES)
def test_every_layout_gives_its_columns(style):
    for layout in LAYOUTS:
        answer = STYLES[style](TEXT, layout)
        result = merged(answer, answer)
        assert plain(result.text, layout) == plain(TEXT, layout), layout
        assert not any("line" in warning for warning in result.warnings)


def chat(*answers):
    return "".join(
        f"Sure! Here is 1 parse:\n\n# Analysis\n### Sentence {number}: a = b\n\n{answer}\n"
        f"**Notes:**\n1. The verb is the root.\n## Notes\n- 2 is a number\n---\n"
        for number, answer in enumerate(answers, 1)
    )


@pytest.mark.parametrize("first", ["tabs", "fenced", "spaces", "table"])
@pytest.mark.parametrize("second", ["tabs", "table"])
def test_answers_may_change_their_layout_amid_remarks(first, second):
    one, two = blocks_of(TEXT)
    for layouts in (LAYOUTS[2], LAYOUTS[-1]), (LAYOUTS[-1], LAYOUTS[0]), (LAYOUTS[2], LAYOUTS[6]):
        answer = chat(STYLES[first](one, layouts[0]), STYLES[second](two, layouts[1]))
        result = merged(answer, answer, skip_invalid=True)
        assert arcs_of(result.text) == arcs_of(TEXT)
        assert comments_of(result.text) == []


@pytest.mark.parametrize(
    "line",
    [
        "1 Herons _ _ _ _ _ 2 nsubj _ _",
        "1 Herons\t_\t_\t_\t_\t2\tnsubj\t_\t_",
        "1\tHerons\t_\tNOUN\t_\t2\tnsubj\t_\t_\t_",
        "1\tHerons\t_\t_\t_\t_\t2 nsubj\t_\t_",
    ],
)
def test_a_row_with_miscounted_blanks_votes_only_under_skip_invalid(line):
    answer = TEXT + line + HERONS[HERONS.index("\n") :]
    assert scored(TEXT + HERONS, answer, skip_invalid=True).systems[0].las == 100
    with pytest.raises(depagg.DepaggError, match="input1:11"):
        scored(TEXT + HERONS, answer)


def test_metadata_is_kept_and_headings_are_not():
    named = "# newdoc\n# sent_id = a\n" + HERONS
    answer = f"## Parse\n```\n# The tree\n{named}```\n"
    assert merged(answer, answer).text == named


def test_a_valid_file_keeps_comments_that_look_like_headings():
    text = "## from page 3\n# a note\n" + HERONS
    assert merged(text, text).text == text


def test_short_rows_may_be_numbered_as_a_list_is():
    answer = re.sub(r"(?m)^\d+", r"\g<0>.", plain(TEXT, LAYOUTS[0]))
    assert arcs_of(merged(answer, answer).text) == arcs_of(TEXT)


def test_malt_tab_may_start_with_numbers():
    text = sentence("1/3/nummod/NUM 2/3/nummod/NUM cats/0/root/NOUN sleep/3/acl/VERB ./3/punct/X")
    malt = plain(text, "form upos head deprel")
    assert arcs_of(merged(malt, malt).text) == arcs_of(text)


def test_the_example_in_the_manuals_prompt_is_read():
    page = (REPOSITORY / "docs" / "parsers.md").read_text(encoding="utf-8")
    prompt = re.search(r"(?s)```text\n(.*?)```", page)[1]
    gold = sentence("Herons/2/nsubj/NOUN wade/0/root/VERB ./2/punct/PUNCT")
    [score] = scored(gold, prompt, skip_invalid=True).systems
    assert (score.las, score.upos) == (100, 100)


@pytest.mark.parametrize("predicted", [False, True])
@pytest.mark.parametrize("cell", [1, 2, 6, 10])
def test_a_tab_inside_a_conll_2009_cell_is_refused_or_costs_only_its_word(predicted, cell):
    lines = conll09(TEXT, predicted).split("\n")
    cells = lines[2].split("\t")
    cells[cell] += "\tx"
    lines[2] = "\t".join(cells)
    damaged = "\n".join(lines)
    with pytest.raises(depagg.DepaggError, match=r"input2:3: .* a cell holds a tab"):
        merged(TEXT, damaged)
    assert scored(TEXT, damaged, skip_invalid=True).systems[0].las == 100 * 7 / 8


def test_conll_2009_rows_may_be_trimmed():
    text = conll09(TEXT, True).replace("\t_\t_\tA0", "").replace("root", "root\tY\twade.01")
    assert scored(TEXT, text).systems[0].las == 100


@pytest.mark.parametrize("sign", "+=@-")
def test_the_scores_table_serves_as_weights_whatever_the_names(folder, sign):
    [gold] = save(folder, TEXT)
    names = [f"{sign}a.conllu", "b.conllu"]
    for name, text in zip(names, (TEXT, TEXT.replace("obj", "obl")), strict=True):
        (folder / name).write_text(text)
    scores = run("eval", "--gold", gold, "--table", "csv", "--", *names).stdout
    assert f"'{sign}a" in scores
    assert depagg.merge(names, method="families", weights=opened(scores)).text == TEXT
