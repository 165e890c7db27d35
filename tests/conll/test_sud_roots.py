"""SUD's `root@scrap` is a root label, wherever a label is read."""

import pytest

import depagg
from depagg import DepaggError
from tests.parses import merged, opened
from tests.support import arcs_of, save, sentence

WHOLE = sentence("The/2/det miller/3/subj mends/0/root wheels/3/comp:obj", "sent_id = 1")
SCRAP = sentence("and/3/cc then/3/mod we/0/root@scrap", "sent_id = 2")
PLAIN = SCRAP.replace("@scrap", "")


@pytest.mark.parametrize("method", ["vote", None])
@pytest.mark.parametrize("whole", [WHOLE, WHOLE.replace(":obj", "")], ids=["subtypes", "none"])
def test_parsers_keep_it(method, whole):
    assert merged(whole + SCRAP, whole + SCRAP, method=method).text == whole + SCRAP


def test_it_supports_a_plain_root_against_another_head():
    other = sentence("and/2/cc then/0/root we/2/subj", "sent_id = 2")
    arcs = arcs_of(merged(WHOLE + SCRAP, WHOLE + PLAIN, WHOLE + other).text)
    assert arcs[1] in (arcs_of(SCRAP)[0], arcs_of(PLAIN)[0])


@pytest.mark.parametrize("head", ["0", "_", "3"], ids=["zero", "open", "itself"])
def test_a_correction_with_it_is_written_as_given_without_a_remark(head):
    fix = SCRAP.replace("0\troot", f"{head}\troot")
    result = merged(WHOLE + PLAIN, WHOLE + PLAIN, corrections=opened(fix))
    assert arcs_of(result.text) == arcs_of(WHOLE + SCRAP)
    assert not [warning for warning in result.warnings if "scrap" in warning]


def test_only_a_root_may_have_it():
    fix = SCRAP.replace("3\tmod", "3\troot@scrap")
    with pytest.raises(DepaggError, match="has the relation root, but its HEAD is 3"):
        merged(WHOLE + PLAIN, WHOLE + PLAIN, corrections=opened(fix))


def test_apply_writes_it_and_check_accepts_it(tmp_path):
    treebank, fix = save(tmp_path, WHOLE + PLAIN, SCRAP)
    depagg.apply(treebank, fix, tmp_path / "out")
    assert (tmp_path / "out").read_text() == WHOLE + SCRAP
    assert not depagg.check(tmp_path / "out", [opened(WHOLE + SCRAP)]).suspects


def test_a_valid_treebank_has_a_plain_root():
    text = sentence("We/2/nsubj/PRON left/0/root@scrap/VERB")
    assert arcs_of(merged(text, valid=True).text) == arcs_of(text.replace("@scrap", ""))
