"""A treebank is built batch after batch, from a folder for each parser and one of finished work."""

import gzip

import pytest

import depagg
from tests.annotation.ways import answered, parsed
from tests.parses import scored
from tests.simulated import TRUTH, edited, noisy
from tests.support import arcs_of, run
from tests.treebanks import blocks_of

# The project calls determiners `amod`, as only one of the parsers does.
WANTED = edited(TRUTH, lambda row, _: row._replace(deprel=row.deprel.replace("det", "amod")))
PARSES = {"a": noisy(TRUTH, 1, 0.03), "b": noisy(TRUTH, 2, 0.03), "c": noisy(WANTED, 3, 0.1)}
COMMAND = "merge", "a", "b", "c", "--corrections", "finished", "-o", "drafts"


def batch(text, number):
    return "".join(blocks_of(text)[30 * number - 30 : 30 * number])


def add(folder, name, number, text):
    (folder / name).mkdir(exist_ok=True)
    (folder / name / f"batch{number}.conllu").write_text(batch(text, number))


def draft(folder, number):
    return (folder / "drafts" / f"batch{number}.conllu").read_text()


def test_one_command_drafts_each_batch_from_all_that_is_finished(folder):
    (folder / "finished").mkdir()
    las = []
    for number in 1, 2:
        for name, text in PARSES.items():
            add(folder, name, number, text)
        done = run(*COMMAND)
        assert done.exit_code == 0
        assert ("no files yet" in done.stderr) == (number == 1)
        las.append(scored(batch(WANTED, number), draft(folder, number)).systems[0].las)
        # A draft may be perfect, and then only a comment shows that somebody has read it.
        add(folder, "finished", number, WANTED.replace("# text", "# checked = yes\n# text"))
    assert las[1] > las[0] + 5

    # A new parser need not be run on the old batches.
    for name, text in (PARSES | {"d": noisy(TRUTH, 4, 0.03)}).items():
        add(folder, name, 3, text)
    assert run(*COMMAND, "d").exit_code == 0
    assert arcs_of(draft(folder, 2)) == arcs_of(batch(WANTED, 2))
    assert scored(batch(WANTED, 3), draft(folder, 3)).systems[0].las > las[0] + 5


def test_corrections_for_another_text_are_told_both_ways_on(folder):
    add(folder, "finished", 1, WANTED)
    for name, text in PARSES.items():
        add(folder, name, 2, text)
    done = run(*COMMAND)
    assert done.exit_code == 1
    assert "finished/batch1.conllu:1: this sentence is not in the merged text" in done.stderr
    assert "give each parser a folder" in done.stderr
    assert "--treebank" in done.stderr


def test_a_folders_files_may_be_compressed_and_strays_are_named(folder):
    (folder / "tree.conllu").write_text(parsed())
    (work := folder / "work").mkdir()
    last = answered(men={"deprel": "iobj"}).encode()
    (work / "round10.conllu.gz").write_bytes(gzip.compress(last))
    (work / "round9.conllu").write_text(answered(hats={"deprel": "obl"}))
    (work / "round11.txt").write_text(answered(men={"deprel": "xcomp"}))
    done = run("apply", "tree.conllu", "work")
    assert done.stdout == parsed(men={"deprel": "iobj"}, hats={"deprel": "obl"})
    assert "1 file not read, for lack of an ending like .conllu: 'round11.txt'" in done.stderr
    with pytest.raises(depagg.DepaggError, match="inside an input"):
        depagg.apply("tree.conllu", "work", "work/round9.conllu")


def test_labelled_sentences_may_be_a_folder(folder):
    for number in 1, 2:
        for name, text in (PARSES | {"finished": WANTED}).items():
            add(folder, name, number, text)
    result = depagg.merge(list(PARSES), "drafts", labelled="finished", method="families")
    assert result.to_dict()["labelled_sentences"] == 60
