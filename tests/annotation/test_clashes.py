"""Files without a history: the later of those given one by one wins, and a folder is refused."""

import io
from itertools import permutations
from pathlib import Path

import pytest

import depagg
from tests.annotation.ways import WORDS, answered, both_ways, by_apply, by_merge, held, parsed, rows
from tests.support import arcs_of, sentence

EDIT = answered(men={"upos": "PROPN", "misc": "Edited=Upos"})
PLUS = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC NE\n"
GLOSS = {"misc": "Gloss=me"}
CLASHES = {
    "arc": (answered(hats={"head": 3, "deprel": "nmod"}), parsed(), 5, 5),
    "relation": (answered(hats={"deprel": "obl"}), answered(hats={"deprel": "obj"}), 5, 5),
    "edited tag": (EDIT, parsed(), 3, 3),
    "empty features": (parsed(men={"feats": "_"}), parsed(), 3, 3),
    "cycle": (answered(men={"head": 5}), answered(hats={"head": 3}), 3, 5),
    "roots": (answered(I={"head": 0}), answered(saw={"head": 0, "deprel": "root"}), 1, 2),
    "gloss": (parsed(I={"misc": "Gloss=me"}), parsed(I={"misc": "Gloss=1SG"}), 1, 1),
    "translation": ("# text_fr = a\n" + parsed(), "# text_fr = b\n" + parsed(), 1, 1),
    "removed gloss": (parsed(I=GLOSS, men=GLOSS), parsed(I=GLOSS), 3, 3),
    "repeated comment": ("# n = a\n# n = c\n" + parsed(), "# n = b\n# n = c\n" + parsed(), 1, 1),
    "spelling": (parsed(men={"form": "Men"}), parsed(), 3, 3),
    "extra column": (*(PLUS + parsed().replace("_\n", f"_\t{x}\n") for x in "OB"), 2, 2),
}
RECUT = {
    "tokens": sentence("Isaw/0/root men/1/obj with/_/_ hats/_/_"),
    "breaks": sentence("I/2/nsubj saw/0/root men/2/obj"),
    "a later start": sentence("with/2/case hats/0/root"),
}


def in_folder(folder, *texts):
    (folder / "done").mkdir(exist_ok=True)
    for name, text in zip("abc", texts, strict=False):
        (folder / "done" / f"{name}.conllu").write_text(text, encoding="utf-8")
    return "done"


def merge(*corrections):
    return held(parsed(), corrections=corrections).text


def apply(*corrections):
    depagg.apply(io.StringIO(parsed()), corrections, output := io.BytesIO())
    return output.getvalue().decode()


@pytest.mark.parametrize("command", [merge, apply])
@pytest.mark.parametrize("kind", CLASHES)
def test_a_clash_in_a_folder_is_refused_with_both_lines_under_any_names(folder, command, kind):
    first, second, first_line, second_line = CLASHES[kind]
    for texts, names in ((first, second), "ab"), ((second, first), "ba"):
        with pytest.raises(depagg.DepaggError) as raised:
            command(in_folder(folder, *texts))
        assert f"{names[0]}.conllu:{first_line}: " in raised.value.cause
        assert f"{names[1]}.conllu:{second_line}: " in raised.value.cause
        assert "Remove one" in raised.value.hint
        assert "winner last" in raised.value.hint


@pytest.mark.parametrize("kind", RECUT)
def test_other_tokens_or_breaks_are_refused_until_the_winner_is_passed_last(folder, kind):
    done = in_folder(folder, RECUT[kind], parsed())
    with pytest.raises(depagg.DepaggError, match=r"(?s)(?=.*a.conllu:1: has).*b.conllu:1: has"):
        merge(done)
    assert rows(merge(done, "done/b.conllu")) == rows(parsed())
    assert rows(merge(done, "done/a.conllu")) == rows(merge("done/a.conllu")) != rows(parsed())


SAVED = "# sent_id = a-s1\n# sentence_number = 1\n# depagg_answers = 2\n"
ID = "# sent_id = a-s1\n"
SPLIT_WORD = ID + sentence("I/2/nsubj saw/0/root men/2/obj with/6/case ha/6/dep ts/2/obl/NOUN")
FIRST_HALF = ID + sentence("I/2/nsubj/PRON saw/0/root men/2/obj")
HALVES = FIRST_HALF + sentence("with/2/case hats/0/root", "sent_id = a-s1-2")


def release(folder):
    depagg.release(folder, "UD", "en_x")
    return Path("UD/en_x-ud-test.conllu").read_text()


@pytest.mark.parametrize("command", [merge, release])
@pytest.mark.parametrize("copy", [SPLIT_WORD, HALVES])
def test_a_recut_copy_wins_over_a_download_that_agrees_with_it(folder, monkeypatch, command, copy):
    monkeypatch.setattr("depagg.ud.validator.is_installed", lambda: False)
    arcs = {word["form"]: {key: word[key] for key in ("head", "deprel")} for word in WORDS}
    for texts in permutations([SAVED + answered(**arcs), copy]):
        assert arcs_of(command(in_folder(folder, *texts))) == arcs_of(copy)


@pytest.mark.parametrize("command", [merge, release])
@pytest.mark.parametrize(
    ("answer", "copy", "cause"),
    [
        ({"men": {"head": 1}}, SPLIT_WORD, "'men' has HEAD 1"),
        ({"with": {"head": 3}}, SPLIT_WORD, "'with' has HEAD 3"),
        ({"with": {"deprel": "mark"}}, HALVES, "DEPREL mark"),
        ({"men": {"head": 0}}, HALVES, "'men' has HEAD 0"),
        ({"I": {"upos": "X", "misc": "Edited=Upos"}}, HALVES, "the UPOS 'X'"),
        ({"with": {"head": 5}}, FIRST_HALF, "has a sentence of 5 words"),
        ({"I": {"head": 2, **GLOSS}}, HALVES, "has a sentence of 5 words"),
    ],
)
def test_a_recut_copy_is_refused_if_an_answer_would_be_lost(folder, command, answer, copy, cause):
    with pytest.raises(depagg.DepaggError, match=f"(?s)disagree.*{cause}"):
        command(in_folder(folder, SAVED + "# depagg_page = p\n" + answered(**answer), copy))


def test_check_does_not_advise_a_second_file_which_it_would_take_for_a_parser(folder):
    with pytest.raises(depagg.DepaggError, match="disagree") as raised:
        depagg.check(in_folder(folder, *CLASHES["arc"][:2]))
    assert "Remove one" in raised.value.hint
    assert "winner last" not in raised.value.hint


def test_a_winner_that_is_passed_once_more_is_not_warned_of_twice(folder):
    done = in_folder(folder, ID + parsed(hats={"form": "hat"}))
    warnings = held(ID + parsed(), corrections=[done, "done/a.conllu"]).warnings
    assert sum("differs from the inputs' text" in each for each in warnings) == 1


@pytest.mark.parametrize("command", [merge, apply])
@pytest.mark.parametrize("kind", ["arc", "relation", "edited tag"])
def test_the_winner_passed_last_settles_a_folder(folder, command, kind):
    done = in_folder(folder, *CLASHES[kind][:2])
    winners = [rows(command(done, f"done/{name}.conllu")) for name in "ab"]
    assert winners[0] != winners[1]
    assert winners == [rows(command(f"done/{name}.conllu")) for name in "ab"]


@pytest.mark.parametrize(("kind", "fault"), [("cycle", "a cycle"), ("roots", "a second root")])
def test_a_refusal_says_why_arcs_of_different_words_clash(folder, kind, fault):
    first, second = CLASHES[kind][:2]
    with pytest.raises(depagg.DepaggError, match=f"(?s)in one place.*which would make {fault}"):
        apply(in_folder(folder, first, second, second))


def test_a_key_that_a_file_never_uses_and_the_order_of_features_are_no_clash(folder):
    first = "# sent_id = one\n" + parsed(I=GLOSS, men={"feats": "A=B|C=D"})
    second = parsed(men={"feats": "C=D|A=B"})
    (text,) = {merge(in_folder(folder, *texts)) for texts in permutations([first, second])}
    assert "Gloss=me" in text


def with_ids(*ids):
    return [f"# sent_id = {each}\n{parsed()}" for each in ids]


def test_two_ids_that_people_chose_clash(folder):
    done = in_folder(folder, *with_ids("ann-1", "bo-1"))
    with pytest.raises(depagg.DepaggError, match=r"(?s)(?=.*a.conllu:1: .*'ann-1').*'bo-1'"):
        merge(done)
    assert "sent_id = ann-1" in merge(done, "done/a.conllu")
    text, [warning] = by_merge(parsed(), *with_ids("ann-1", "bo-1"))
    assert "sent_id = bo-1" in text
    assert warning.startswith("corrections1:1: 1 answer overruled by corrections2")


@pytest.mark.parametrize("copied", ["7", "batch:7"])
@pytest.mark.parametrize("chosen", ["ann-1", "zed-1"])
def test_an_id_that_is_copied_from_a_draft_gives_way_to_a_chosen_one(folder, copied, chosen):
    done = in_folder(folder, *with_ids(copied, chosen))
    assert f"sent_id = {chosen}\n" in held(*with_ids("7"), corrections=done).text


def test_a_later_file_settles_only_what_it_answers(folder):
    done = in_folder(folder, *CLASHES["arc"][:2])
    with pytest.raises(depagg.DepaggError, match="'hats' has HEAD 3"):
        merge(done, io.StringIO(EDIT))


def test_files_that_agree_add_up_to_the_same_bytes_under_any_names(folder):
    lemma = answered(I={"lemma": "me", "misc": "Edited=Lemma"}, hats={"deprel": "nmod"})
    texts = answered(hats={"head": 3}), lemma, lemma
    (text,) = {merge(in_folder(folder, *each)) for each in set(permutations(texts))}
    assert rows(text) == rows(parsed(I={"lemma": "me"}, hats={"head": 3, "deprel": "nmod"}))


@both_ways
def test_one_by_one_the_later_wins_whatever_is_marked_as_edited(way):
    text, [warning] = way(parsed(), EDIT, parsed(men={"upos": "X"}))
    assert rows(text) == rows(parsed(men={"upos": "X"}))
    assert warning.startswith("corrections1:3: 1 checked word overruled by corrections2")
    assert rows(way(parsed(), parsed(), EDIT)[0]) == rows(parsed(men={"upos": "PROPN"}))


def test_confirmed_empty_features_outlast_an_edit_of_the_same_word():
    text, _ = by_merge(parsed(), parsed(men={"feats": "_"}), EDIT)
    assert rows(text) == rows(parsed(men={"upos": "PROPN", "feats": "_"}))


def test_a_second_root_in_one_file_is_refused_beside_another_file_too():
    two_roots = answered(I={"head": 0}, men={"head": 0})
    with pytest.raises(depagg.DepaggError, match="second root"):
        by_apply(parsed(), two_roots, answered(hats={"head": 3}))
