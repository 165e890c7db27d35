"""`check` on a folder lists what its files annotate differently, and then its suspects."""

import json
import re
from pathlib import Path

import pytest

import depagg
from tests.support import GOLD, SYSTEMS, run
from tests.treebanks import blocks_of

pytestmark = pytest.mark.usefixtures("folder")
BLOCKS = blocks_of(GOLD.read_text())


def save_batches(pattern="", new="", changed=(), names=("8", "9", "10")):
    """Save the example in three batches, with a substitution in those that are `changed`."""
    Path("work").mkdir()
    for at, name in enumerate(names):
        text = "".join(BLOCKS[24 * at : 24 * at + 24])
        text = re.sub(pattern, new, text) if name in changed else text
        Path(f"work/{name}.conllu").write_text(text)


def line_of(file, number):
    return Path(file).read_text().split("\n")[number - 1]


def test_batches_on_other_topics_do_not_differ():
    save_batches()
    assert "The 3 files differ in no way that is clear." in run("check", "work").stdout


@pytest.mark.parametrize(
    ("pattern", "new", "aspect", "values"),
    [
        (r"\tadvmod\t", r"\tadvmod:emph\t", "relation", ["advmod", "advmod:emph"]),
        (r"\tobl\t", r"\tnmod\t", "relation", ["obl", "nmod"]),
        (r"\tAUX\t", r"\tVERB\t", "tag", ["AUX", "VERB"]),
        (r"\tthe\tDET", r"\tthat\tDET", "lemma", ["the", "that"]),
        (r"Definite=\w+\|", "", "Definite", ["given", "left out"]),
    ],
)
def test_a_change_of_mind_is_told_once_with_its_lines(pattern, new, aspect, values):
    save_batches(pattern, new, changed=["9"])
    [difference] = depagg.check("work", top=1).differences
    kept, changed = difference.usages
    assert (difference.aspect, [kept.value, changed.value]) == (aspect, values)
    assert list(kept.lines) == ["work/8.conllu", "work/10.conllu"]
    assert list(changed.lines) == ["work/9.conllu"]
    assert all(re.search(pattern, line_of(x, n)) for x in kept.lines for n in kept.lines[x])
    assert all(re.search(new, line_of("work/9.conllu", n)) for n in changed.lines["work/9.conllu"])


def test_the_command_lists_a_lasting_change_before_the_suspects():
    save_batches(r"\tobl\t", r"\tnmod\t", changed=["10"])
    shown = run("check", "work", "--json", "report.json").stdout
    told = shown.index("under VERB: obl until work/9.conllu, but nmod from work/10.conllu")
    assert told < shown.index("suggestion")
    report = json.loads(Path("report.json").read_text())
    assert report["differences"][0]["usages"][1]["value"] == "nmod"
    assert len({suspect["file"] for suspect in report["suspects"]}) > 1
    for suspect in report["suspects"]:
        opening = f"{suspect['id']}\t{suspect['form']}\t"
        assert line_of(suspect["file"], suspect["line"]).startswith(opening)


def test_the_parsers_may_be_folders_with_more_text_than_is_finished():
    save_batches(r"(\tferry\t.*\t)nsubj\t", r"\1obl\t", changed=["8"], names=["8", "9"])
    for path in SYSTEMS[0], SYSTEMS[2]:
        Path(path.stem).mkdir()
        blocks = blocks_of(path.read_text())
        for name, part in ("9", blocks[:40]), ("10", blocks[40:]):
            Path(path.stem, f"{name}.conllu").write_text("".join(part))
    result = depagg.check("work", ["a", "c"])
    assert (result.n_sentences, result.parsers, result.warnings) == (48, ("a", "c"), ())
    found = [(x.file, x.form, x.suggested_deprel, x.suggested_by) for x in result.suspects]
    assert ("work/8.conllu", "ferry", "nsubj", ("a", "c")) in found


def test_a_page_is_refused_for_a_folder():
    save_batches()
    with pytest.raises(depagg.DepaggError, match="--html does not take a folder"):
        depagg.check("work", html="page.html")
