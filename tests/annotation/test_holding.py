"""Checked arcs, tokens and breaks are in the output, and the tree is completed round them."""

import json
import random
from itertools import chain

import conllu
import pytest

import depagg
from tests.corpus.corpora import use_blocks_of
from tests.parses import merged, opened, scored
from tests.simulated import TRUTH, edited
from tests.support import SYSTEMS, arcs_of, is_tree, row, run, save, sentence, words_of
from tests.treebanks import blocks_of, random_parse, random_text, validation_errors

SAW = "I/2/nsubj saw/0/root men/2/obj with/5/case hats/2/obl"
PARSES = [sentence(SAW), sentence(SAW), sentence(SAW.replace("2/obl", "3/nmod"))]


def checked(words, *comments):
    """Words without a slash are not checked."""
    items = (item if "/" in item or "=" in item else f"{item}/_/_" for item in words.split())
    return sentence(" ".join(items), *comments)


def corrected(parses, *files, **options):
    return merged(*parses, corrections=list(map(opened, files)), **options)


def last_word(result):
    return words_of(result.text)[0][-1]


def test_an_arc_that_nobody_proposed_is_written_as_given():
    result = corrected(PARSES, checked("I saw men with hats/1/acl:odd"), confidence=True)
    assert last_word(result)[6:] == ("1", "acl:odd", "_", "Confidence=1.00|Checked=Yes")
    assert result.text.count("Checked") == 1
    assert result.to_dict()["corrections"].items() >= {"checked_words": 1, "wrong_words": 1}.items()


@pytest.mark.parametrize(
    ("half", "mark"), [("hats/3/_", "Checked=Head"), ("hats/_/nmod", "Checked=Deprel")]
)
def test_half_an_arc_brings_the_other_half_from_the_parser_that_has_it(half, mark):
    word = last_word(corrected(PARSES, checked(f"I saw men with {half}"), confidence=True))
    assert (word.head, word.deprel) == ("3", "nmod")
    assert word.misc.endswith(mark)
    assert "=1.00" not in word.misc


@pytest.mark.parametrize("words", ["I saw men/_/root with hats", "I saw/_/acl men with hats"])
def test_a_relation_alone_can_move_the_root(words):
    arcs = arcs_of(corrected(PARSES, checked(words)).text)[0]
    assert is_tree([head for _, head, _ in arcs])
    assert [deprel for _, head, deprel in arcs if head == "0"] == ["root"]
    assert arcs[1][1] != "0"


def test_the_files_tokens_and_breaks_win():
    parse = sentence("Él/2/nsubj vino/0/root del/4/case mar.Adiós/2/obl", "sent_id = a")
    parse += sentence("amigo/0/root", "sent_id = b")
    fixed = checked("Él vino del=2 de/5/case/ADP el/5/det/DET mar/2/obl ./2/punct")
    result = corrected([parse] * 3, fixed)
    assert [" ".join(w.form for w in words) for words in words_of(result.text)] == [
        "Él vino de el mar .",
        "Adiós",
        "amigo",
    ]
    assert words_of(result.text)[0][2].upos == "ADP"
    assert arcs_of(result.text)[0][:2] == [("Él", "2", "nsubj"), ("vino", "0", "root")]
    assert "3-4\tdel" in result.text
    assert result.corrections.recut_sentences == 1


@pytest.mark.parametrize(
    ("parsed", "given", "written"),
    [
        ("a & amp ; b", "a &amp; b", ["a &amp; b"]),
        ("a &#39; b", "a & # 39 ; b", ["a & # 39 ; b"]),
        ("penny .---- cgy", "---- cgy", ["penny .", "---- cgy"]),
        ("ÉtéÉté là", "e\u0301Ét é là", ["Ét", "e\u0301Ét é là"]),
        ("Café “open”", 'cafe\u0301 "open"', ['cafe\u0301 "open"']),
    ],
)
def test_tokens_can_be_cut_and_joined_anywhere(parsed, given, written):
    first, *others = parsed.split()
    parse = sentence(" ".join([f"{first}/0/root", *(f"{form}/1/dep" for form in others)]))
    result = corrected([parse] * 2, checked(given))
    assert [" ".join(w.form for w in words) for words in words_of(result.text)] == written


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "rows"), [(0, 60), (1, 60), (2, 60), (3, 10_000), (4, 10_000)])
def test_any_sentences_in_any_order_and_any_blocks_come_out_whole(monkeypatch, seed, rows):
    use_blocks_of(monkeypatch, rows)
    text, draw = random_text(seed, 40), random.Random(seed)
    parses = [random_parse(text, 10 * seed + n, 0.05) for n in range(3)]
    person = blocks_of(random_parse(text, 99, 0.3))
    given = [each for each in draw.sample(person, len(person) // 2) if each.count("\n") > 5]

    def blank_some(row, _):
        blanks = draw.choice([{}, {"head": "_"}, {"deprel": "_"}, {"head": "_", "deprel": "_"}])
        return row._replace(**blanks)

    file = edited("".join(given), blank_some)
    result = corrected(parses, file)
    written = {tuple(form for form, *_ in arcs): arcs for arcs in arcs_of(result.text)}
    for arcs in arcs_of(file):
        for own, out in zip(arcs, written[tuple(form for form, *_ in arcs)], strict=True):
            assert all(wanted in ("_", got) for wanted, got in zip(own, out, strict=True))
    assert scored(parses[0], result.text).systems[0].official
    assert validation_errors(result.text) == ""


def test_two_sentences_are_joined_across_the_cut_between_blocks(monkeypatch):
    use_blocks_of(monkeypatch, 20)
    words = [f"w{n}" for n in range(120)]
    parse = "".join(sentence(f"{a}/0/root {b}/1/obj") for a, b in zip(words[::2], words[1::2]))  # noqa: B905
    result = corrected([parse] * 2, checked(" ".join(words[2:100])))
    assert list(map(len, words_of(result.text))) == [2, 98] + [2] * 10


def test_a_file_that_gives_features_in_one_block_can_deny_them_in_another(monkeypatch):
    use_blocks_of(monkeypatch, 20)
    parse = "".join(
        row(1, f"w{n}", 0, "root", upos="NOUN", feats="Case=Nom") + "\n" for n in range(60)
    )
    first, *_, last = blocks_of(parse)
    result = corrected([parse] * 2, first + last.replace("Case=Nom", "_"))
    feats = [words[0].feats for words in words_of(result.text)]
    assert (feats[0], feats[-1]) == ("Case=Nom", "_")


def test_new_tokens_leave_the_output_valid():
    parse = sentence("New/2/amod/ADJ York/0/root/PROPN", "sent_id = 1", "text = New York")
    result = corrected([parse] * 2, checked("NewYork/0/root"))
    assert arcs_of(result.text) == [[("NewYork", "0", "root")]]
    assert validation_errors(result.text) == ""


def test_the_summary_counts_against_the_merge_without_corrections():
    parses = [path.read_bytes() for path in SYSTEMS[:3]]
    draw = random.Random(0)
    file = edited(
        TRUTH, lambda r, _: r if draw.random() < 0.1 else r._replace(head="_", deprel="_")
    )
    options = {"method": "families", "segmentation": TRUTH}
    result = corrected(parses, file, gold=opened(TRUTH), **options)
    texts = merged(*parses, **options).text, result.text, file, TRUTH
    words = list(zip(*(chain(*arcs_of(text)) for text in texts), strict=True))
    others = [(old, new, true) for old, new, own, true in words if own[1] == "_"]
    counts = result.corrections
    assert counts.checked_words == len(words) - len(others)
    assert counts.wrong_words == sum(old != own for old, _, own, _ in words if own[1] != "_") > 0
    assert counts.other_words_changed == sum(old != new for old, new, _ in others) > 0
    right = [(new[1], new[2].split(":")[0]) == (a[1], a[2].split(":")[0]) for _, new, a in others]
    assert counts.unchecked_las == pytest.approx(100 * sum(right) / len(right))
    assert 50 < max(counts.unchecked_parser_las) < counts.unchecked_las


def test_corrections_overrule_kept_arcs_and_leave_a_tree():
    result = corrected(
        PARSES, checked("I saw/3/acl men/0/root with hats"), segmentation=PARSES[2], keep_arcs=True
    )
    assert [head for _, head, _ in arcs_of(result.text)[0]] == ["2", "3", "0", "5", "3"]


def test_token_lists_are_one_input():
    given = conllu.parse(checked("I saw men with hats/3/nmod"))
    assert last_word(merged(*PARSES, corrections=given)).head == "3"


class TestSeveralFiles:
    def test_the_later_wins_with_a_warning_and_the_rest_adds_up(self):
        first, second = (
            checked("I/3/dep saw men with hats/1/obl"),
            checked("I saw men with hats/3/nmod"),
        )
        result = corrected(PARSES, first, second)
        assert arcs_of(result.text)[0][::4] == [("I", "3", "dep"), ("hats", "3", "nmod")]
        assert "corrections1:5: 1 checked word overruled" in " ".join(result.warnings)

    def test_agreeing_files_are_silent(self):
        file = checked("I saw men with hats/3/nmod")
        assert corrected(PARSES, file, file).warnings == corrected(PARSES, file).warnings

    @pytest.mark.parametrize(
        "earlier", ["I saw men/5/nmod with hats", "I/0/root saw men with hats", "Isaw/2/x men"]
    )
    def test_an_earlier_arc_gives_way_to_a_sound_tree(self, earlier):
        result = corrected(PARSES, checked(earlier), checked("I saw/0/root men with hats/3/nmod"))
        assert [head for _, head, _ in arcs_of(result.text)[0]] == ["2", "0", "2", "5", "3"]
        assert any(line.startswith("corrections1:") for line in result.warnings)


class TestRepeatedSentences:
    TEXT = "".join(
        sentence(words, f"sent_id = s{n}")
        for n, words in enumerate(["Thank/0/root you/1/obj", "Bye/0/root"] * 2 + [SAW], 1)
    )

    def relations(self, file):
        result = corrected([self.TEXT] * 2, file)
        return [arcs[1][2] for arcs in arcs_of(result.text)[:4:2]], " ".join(result.warnings)

    @pytest.mark.parametrize("hint", ["sent_id = s3", "sentence_number = 3"])
    def test_a_hint_picks_one(self, hint):
        assert self.relations(checked("Thank you/1/iobj", hint))[0] == ["obj", "iobj"]

    def test_so_do_its_neighbours_in_the_file(self):
        file = checked("Thank you/1/iobj") + checked("Bye") + checked("I saw men with hats")
        assert self.relations(file)[0] == ["obj", "iobj"]

    def test_without_either_each_is_corrected(self):
        relations, warnings = self.relations(checked("Thank you/1/iobj"))
        assert relations == ["iobj", "iobj"]
        assert "has this sentence 2 times, and each is corrected;" in warnings

    def test_a_few_words_inside_several_sentences_go_to_one(self):
        result = corrected([self.TEXT] * 2, checked("you/0/root"))
        assert list(map(len, arcs_of(result.text))) == [1, 1, 1, 2, 1, 5]
        assert "that in sentence 1 is corrected" in " ".join(result.warnings)

    def test_as_many_copies_as_the_text_has_go_in_order(self):
        file = checked("Thank you/1/a") + checked("Thank you/1/b")
        assert self.relations(file)[0] == ["a", "b"]


@pytest.mark.parametrize(
    ("words", "line", "cause"),
    [
        ("I saw women/2/obj", 1, "not in the merged text: 'I saw women'"),
        ("I saw men/5/obj with hats/3/nmod", 4, "cycle: 3 → 5 → 3"),
        ("I saw men/3/obj with hats", 4, "cycle: 3 → 3"),
        ("I saw/0/root men with hats/0/root", 6, "second root"),
        ("I saw men/2/root with hats", 4, "its HEAD is 2"),
        ("I saw men/9/obj with hats", 4, "HEAD is 9"),
    ],
)
def test_a_bad_correction_is_refused_with_its_line(tmp_path, words, line, cause):
    *parses, file = save(tmp_path, *PARSES, checked(words, "sent_id = 1"))
    out = tmp_path / "out.conllu"
    done = run("merge", *parses, "--corrections", file, "--skip-invalid", "-o", out)
    assert done.exit_code != 0
    assert f"{file}:{line}: " in done.stderr
    assert cause in done.stderr
    assert not out.exists()


def test_several_roots_are_held_where_they_are_allowed():
    result = corrected(PARSES, checked("I saw/0/root men with hats/0/root"), roots="many")
    assert last_word(result).head == "0"


def test_an_empty_file_changes_nothing_and_says_so():
    result = corrected(PARSES, checked("I saw men with hats"))
    assert result.text == merged(*PARSES).text
    assert "none is checked" in " ".join(result.warnings)


def test_the_command_sums_up_and_guards_the_file(tmp_path):
    *parses, file = save(tmp_path, *PARSES, checked("I saw men/2/obj with hats/1/obl"))
    done = run("merge", *parses, "--corrections", file, "--json", tmp_path / "report.json")
    assert "2 words checked, of which the merge had 1 wrong; 0 other arcs changed" in done.stderr
    assert json.loads((tmp_path / "report.json").read_text())["corrections"]["sentences"] == 1
    assert "tokens or the breaks" not in done.stderr
    assert run("merge", *parses, "--corrections", file, "-o", file).exit_code != 0
    with pytest.raises(depagg.DepaggError):
        depagg.merge(parses, file, corrections=file)


def test_words_that_a_person_cut_take_no_tag_from_an_unrelated_word():
    parse = sentence("cannot/2/aux/AUX go/0/root/VERB home/2/advmod/ADV")
    corrections = sentence("can/3/aux not/3/dep go/0/root home/3/advmod")
    result = merged(parse, parse, segmentation=parse, corrections=opened(corrections))
    [words] = words_of(result.text)
    assert [word.form for word in words if word.upos == "ADV"] == ["home"]
