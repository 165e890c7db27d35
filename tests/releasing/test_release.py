"""`release`: what is written, how it is split, and that nothing is lost from one to the next."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

import depagg
from tests.support import GOLD, SYSTEMS, row, run, sentence, words_of
from tests.treebanks import blocks_of

pytestmark = pytest.mark.usefixtures("folder")
EXAMPLE = blocks_of(GOLD.read_text())
THANKS = "Thanks/0/root/NOUN !/1/punct/PUNCT"


@pytest.fixture(autouse=True)
def _quickly(request, monkeypatch):
    """A set has 100 words in place of 10,000, and only the slow tests wait for the validator."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr("depagg.releasing.splitting._WORDS_IN_A_SET", 100)
        monkeypatch.setattr("depagg.ud.validator.is_installed", lambda: False)


def five_words(seed, *comments):
    draw = random.Random(seed)
    a, b, c, d, e = ("".join(draw.choices("abcdefghijklmnop", k=6)) for _ in range(5))
    words = f"{a}/2/nsubj/NOUN {b}/0/root/VERB {c}/2/obj/NOUN {d}/2/obl/NOUN {e}/2/advmod/ADV"
    return sentence(words, *comments)


def document(name, n_sentences=4, ending=None):
    blocks = [five_words(f"{name} {at}", f"sent_id = {name}-{at}") for at in range(n_sentences)]
    blocks += [sentence(ending, f"sent_id = {name}-end")] if ending else []
    return f"# newdoc id = {name}\n{''.join(blocks)}"


def documents(numbers, **options):
    return "".join(document(f"d{number}", **options) for number in numbers)


def download(block, number=1, only=None):
    """A sentence as the page saves it, with every word answered or `only` some."""
    lines = [f"# sentence_number = {number}", "# depagg_answers = 2"]
    for line in block.strip().split("\n"):
        cells = line.split("\t")
        if only and cells[0].isdecimal() and int(cells[0]) not in only:
            line = row(*cells[:2], misc=cells[9]).strip()
        lines += [] if line.startswith("# newdoc") else [line]
    return "\n".join(lines) + "\n\n"


def finish(**files):
    Path("work").mkdir(exist_ok=True)
    for name, text in files.items():
        Path("work", f"{name}.conllu").write_text(text)


def release(**files):
    finish(**files)
    return depagg.release("work", "UD", "en_x")


def written(part="test"):
    return Path(f"UD/en_x-ud-{part}.conllu").read_text()


def sets_by(key):
    """The sets that have each `sent_id` or `text`."""
    found = {}
    for path in sorted(Path("UD").glob("*.conllu")):
        for value in re.findall(f"^# {key} = (.*)", path.read_text(), re.MULTILINE):
            found.setdefault(value, []).append(path.stem.rpartition("-")[2])
    return found


def sizes(result):
    return {part: own.words for part, own in result.sets.items()}


def test_a_small_treebank_is_all_test_and_is_written_as_it_is(monkeypatch):
    monkeypatch.setattr("depagg.releasing.splitting._WORDS_IN_A_SET", 500)
    result = release(b10="".join(EXAMPLE[30:]), b9="".join(EXAMPLE[:30]))
    assert written() == GOLD.read_text()
    assert sorted(path.name for path in Path("UD").iterdir()) == ["en_x-ud-test.conllu"]
    words = [word for words in words_of(written()) for word in words]
    own = result.sets["test"]
    assert (own.sentences, own.words) == (70, len(words))
    assert own.tags["VERB"] == sum(word.upos == "VERB" for word in words)
    assert own.relations["nmod:poss"] == sum(word.deprel == "nmod:poss" for word in words)
    assert result.warnings == result.faults == result.unfinished == ()


def test_downloads_add_up_and_an_unfinished_sentence_is_named_and_left_out():
    first, second, third = EXAMPLE[:3]
    finish(
        ann=download(third, 3) + download(first, 1, only=range(1, 5)),
        bo=download(second, 2, only=[1]) + download(first, 1, only=range(5, 99)),
    )
    done = run("release", "work", "-o", "UD", "--name", "en_x")
    assert (done.exit_code, done.stdout) == (0, "")
    assert written() == first + third
    assert "Left out 1 sentence with an unchecked arc: work/bo.conllu:1." in done.stderr
    assert "was not checked" in done.stderr


@pytest.mark.parametrize(
    ("in_download", "in_copy"),
    [("# sent_id = 2\n", "# sent_id = batch:2\n"), ("", "# sent_id = a\n"), ("", "")],
)
def test_a_sentence_in_a_download_and_in_a_corrected_copy_is_written_once(in_download, in_copy):
    block = sentence(THANKS)
    release(a=download(in_download + block, 2), b=five_words(1) + in_copy + block)
    assert written().count("\tThanks\t") == 1


def test_a_mended_typo_does_not_double_its_sentence():
    mended = EXAMPLE[0].replace("harbour", "harbor")
    release(a=download(EXAMPLE[0], only=[1, 2]), b=mended)
    assert written() == mended


def test_a_copy_whose_accents_were_saved_decomposed_is_no_disagreement():
    block = EXAMPLE[0].replace("harbour", "hárbour")
    release(a=block, b=block.replace("á", "a\u0301"))
    assert written() == block


def test_a_sentence_that_two_files_cut_differently_is_refused():
    whole = sentence("Go/0/root Stop/1/parataxis", "sent_id = a-1")
    cut = sentence("Go/0/root", "sent_id = a-1") + sentence("Stop/0/root", "sent_id = a-2")
    with pytest.raises(depagg.DepaggError, match="disagree"):
        release(a=whole, b=cut)


HERONS, EGRETS = "Herons/2/nsubj wade/0/root by/2/advmod", "egrets/2/nsubj fly/0/root off/2/advmod"
JOINED = f"{HERONS} egrets/5/nsubj fly/2/parataxis off/5/advmod"


def misspelt(text):
    return text.replace("wade", "waed").replace("egrets", "egret")


@pytest.mark.parametrize(
    "ids",
    ["a-1 a-2 a-1", "a-1 a-2 a-2", "a-1 a-2 a-1+2", "a-1 a-1b a-1", "a-8 a-9 a-1", "8 9 1", ""],
)
@pytest.mark.parametrize("spelt", [str, misspelt])
@pytest.mark.parametrize("joined_wins", [True, False])
def test_what_one_file_joins_and_another_has_apart_is_written_once(ids, spelt, joined_wins):
    comments = [[f"sent_id = {x}"] for x in ids.split()] or [[]] * 3
    one, two, both = (
        sentence(x, *y) for x, y in zip((HERONS, EGRETS, JOINED), comments, strict=True)
    )
    loser, winner = (one + two, both) if joined_wins else (both, one + two)
    saved = "".join(download(x, at) for at, x in enumerate(blocks_of(spelt(loser)), 1))
    release(a=saved, b=winner + five_words(0))
    assert words_of(written()) == words_of(winner + five_words(0))


def flat(*texts):
    """A sentence for each text, which may start with an ID and a colon."""
    blocks = []
    for name, _, text in (each.rpartition(":") for each in texts):
        first, *rest = text.split()
        words = " ".join([f"{first}/0/root", *(f"{form}/1/dep" for form in rest)])
        blocks.append(sentence(words, *[f"sent_id = {name}"] * bool(name)))
    return "".join(blocks)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (  # a moved break
            ["a-1:Herons wade by the pier all day", "a-2:egrets fly off"],
            ["a-1:Herons wade by", "a-2:the pierr all day egrets fly off"],
        ),
        (  # a short part, whose one word is mended
            ["a-1:Thnaks", "a-2:egrets fly off to the sea"],
            ["a-2:Thanks egrets fly off to the sea"],
        ),
        (  # an ID of the person's own, beside a sentence that both files have
            ["a-1:Look", "a-2:Herons wade", "a-3:egrets fly"],
            ["a-1:Look", "mine:Herons wade egrets fly"],
        ),
    ],
)
@pytest.mark.parametrize("winner", "ab")
def test_other_breaks_are_a_disagreement_which_the_last_file_wins(one, other, winner):
    with pytest.raises(depagg.DepaggError, match="disagree"):
        release(a=flat(*one), b=flat(*other))
    depagg.release(["work", f"work/{winner}.conllu"], "UD", "en_x")
    assert words_of(written()) == words_of(Path(f"work/{winner}.conllu").read_text())


def test_a_download_of_the_last_of_many_joined_sentences_is_not_written_beside_them():
    last = download(flat("a-6:egret fly off"), 6)
    with pytest.raises(depagg.DepaggError, match="disagree"):
        release(a=last, b=flat("a-1:Go Go Go Go Go egrets fly off", "a-7:Stop"))


def test_two_documents_may_have_the_same_words_with_other_breaks():
    result = release(
        a=flat("a-1:Herons wade by", "a-2:egrets fly off"), b=f"# sent_id = b-1\n{sentence(JOINED)}"
    )
    assert result.sets["test"].sentences == 3
    assert "with other breaks and IDs, so both count" in result.warnings[0]


def test_a_download_of_only_the_second_half_is_not_written_beside_the_whole():
    half = download(sentence(EGRETS, "sent_id = a-2"), 2)
    with pytest.raises(depagg.DepaggError, match="disagree"):
        release(a=half, b=sentence(JOINED, "sent_id = a-1"))


@pytest.mark.parametrize("half_is_saved", [True, False])
@pytest.mark.parametrize(
    "comments",
    [
        "# sentence_number = 1\n# depagg_review = 0\n# depagg_shown = 0 1 2 3\n",
        "# sentence_number = 1\n# depagg_answers = 3\n# depagg_given = words-00000\n",
    ],
)
def test_a_join_in_a_review_file_or_a_download_does_not_double_a_half(comments, half_is_saved):
    half, joined = sentence(EGRETS, "sent_id = a-2"), comments + sentence(JOINED, "sent_id = a-1")
    with pytest.raises(depagg.DepaggError, match="disagree"):
        release(a=download(half, 2) if half_is_saved else half, b=joined)
    depagg.release(["work", "work/b.conllu"], "UD", "en_x")
    assert words_of(written()) == words_of(joined)


def test_a_reviewed_sentence_that_has_kept_its_words_may_be_partly_repeated():
    comments = "sentence_number = 1", "depagg_review = 0", "depagg_shown = 0 1 2 3 4 5 6"
    reviewed = sentence(JOINED, "sent_id = a-1", *comments)
    repeat = download(sentence(EGRETS, "sent_id = a-2"), 2)
    assert release(a=repeat, b=reviewed).sets["test"].sentences == 2


@pytest.mark.parametrize(("name", "saved"), [("a-2", True), ("b-2", False), ("a-9", False)])
def test_a_sentence_that_only_repeats_part_of_another_is_written_too(name, saved):
    whole = sentence(JOINED, "sent_id = a-1")
    part = download(sentence(EGRETS, f"sent_id = {name}"), 2)
    assert release(a=part, b=download(whole) if saved else whole).sets["test"].sentences == 2


def test_the_repeats_and_like_headings_of_two_batches_are_all_written():
    def batch(n):
        heading = sentence(f"Chapter/0/root/NOUN {n}/1/flat/NUM", "sent_id = 1")
        return heading + five_words(n) + sentence(THANKS)

    assert release(a=batch(1), b=batch(2)).sets["test"].sentences == 6


def test_a_long_sentence_under_two_ids_is_written_twice_with_a_warning():
    result = release(a=EXAMPLE[0], b=EXAMPLE[0].replace("ferry-1", "other"))
    assert list(sets_by("sent_id")) == ["ferry-1", "other"]
    assert "give them one ID: work/b.conllu:1" in result.warnings[0]


def test_a_long_sentence_that_recurs_without_an_id_is_named_as_left_out():
    result = release(a=five_words(1) + sentence(JOINED), b=five_words(2) + sentence(JOINED))
    assert result.sets["test"].sentences == 3
    [warning] = result.warnings
    assert warning.startswith("left out 1 sentence whose words another file has too")
    assert warning.endswith("give each an ID: work/b.conllu:7 (as work/a.conllu:7)")


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_sentences_that_are_inserted_later_are_written_in_place(names):
    s0, s1, s2, s3 = (five_words(at, f"sent_id = d-{at}") for at in range(4))
    newdoc = "# newdoc id = d\n"
    texts = newdoc + s1 + s3, newdoc + s0 + newdoc + s1 + s2 + s3
    release(**dict(zip(names, texts, strict=True)))
    assert re.sub("# text.*\n", "", written()) == newdoc + s0 + s1 + s2 + s3


def story(*ids):
    return "".join(five_words(each, f"sent_id = {each}") for each in ids)


def saved(*ids):
    return "".join(download(story(each), at) for at, each in enumerate(ids, 1))


def outline(part="test"):
    return " ".join(re.findall("# (?:newdoc id|sent_id) = (.*)", written(part)))


@pytest.mark.parametrize("newdoc", ["", "# newdoc id = a\n"])
def test_a_document_is_written_whole_and_in_order_whichever_files_have_it(newdoc):
    release(
        copy=newdoc + story("a-s2", "mine", "a-s9", "a-s11"),
        monday=saved("a-s1", "a-s10", "a-s14.2", "b-s10"),
        tuesday=saved("a-s6", "a-s9-1", "a-s9-2", "b-s2"),
    )
    assert outline() == "a a-s1 a-s2 mine a-s6 a-s9-1 a-s9 a-s9-2 a-s10 a-s11 a-s14.2 b b-s2 b-s10"


def test_a_files_own_order_counts_for_more_than_ids_that_have_shifted():
    release(a=story("a-s2", "a-s3"), b=story("a-s4", "a-s2", "a-s3"), c=saved("a-s1", "a-s7"))
    assert outline() == "a a-s1 a-s4 a-s2 a-s3 a-s7"


def test_batches_that_count_anew_are_not_shuffled_together():
    release(**{x: "".join(five_words(x * n, f"sent_id = t-s{n}") for n in (1, 2)) for x in "ab"})
    assert outline() == "t t-s1 t-s2 t-s1.2 t-s2.2"


def test_ids_that_run_on_through_documents_do_not_join_them():
    x, y = "# newdoc id = x\n", "# newdoc id = y\n"
    release(a=x + story("t-s1", "t-s3") + y + story("t-s4", "t-s6"), b=saved("t-s2", "t-s5"))
    assert outline() == "x t-s1 t-s2 t-s3 y t-s4 t-s5 t-s6"


def test_the_split_keeps_a_documents_downloads_with_its_copy():
    names = [f"d{n}" for n in range(20)]
    copies = {name: story(f"{name}-s2", f"{name}-s3") for name in names}
    release(saved=saved(*(f"{name}-s{n}" for name in names for n in ("1", "3-2"))), **copies)
    for part in "train", "dev", "test":
        assert re.fullmatch(r"(?:(d\d+) \1-s1 \1-s2 \1-s3 \1-s3-2 ?)+", outline(part))


def test_a_sentence_from_the_page_keeps_its_id_when_its_text_grows_and_is_released_once():
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("Look\n\nHerons wade by\n\nStop\n")
    finish(saved=download(sentence(HERONS, "sent_id = a-s1")))
    depagg.parse("texts", "draft", corrections="work")
    release(a="# read = yes\n" + Path("draft/a.conllu").read_text())
    assert outline() == "a a-s1-1 a-s1 a-s3"


def marks(text):
    """The documents, paragraphs and IDs, as in `a ¶ a-s1 a-s2`."""
    return " ".join(x or "¶" for x in re.findall("# (?:newdoc id = |sent_id = |newpar)(.*)", text))


def drafted(text):
    Path("texts").mkdir(exist_ok=True)
    Path("texts/a.txt").write_text(text)
    done = run("parse", "texts", "-o", "draft", "--corrections", "work")
    assert done.exit_code == 0, done.stderr
    return Path("draft/a.conllu").read_text()


OPENING = "# newdoc id = a\n# newpar\n"
BIRDS = OPENING + flat("a-s1:Herons wade .", "a-s2:Egrets fly .")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Terns dive . Herons wade . Egrets fly .", "a ¶ a-s1-1 a-s1 a-s2"),
        ("Terns dive .\n\nHerons wade . Egrets fly .", "a ¶ a-s1-1 ¶ a-s1 a-s2"),
    ],
)
def test_a_document_opens_once_when_text_is_put_before_a_finished_sentence(text, expected):
    finish(old=BIRDS)
    draft = drafted(text)
    assert marks(draft) == expected
    release(new="# depagg_read = yes\n" + draft)
    assert marks(written()) == marks(drafted(text)) == expected


def test_a_draft_still_opens_its_document_when_the_first_sentence_is_taken_out():
    finish(old=BIRDS)
    assert marks(drafted("Egrets fly .")) == "a ¶ a-s2"


def test_a_document_and_a_paragraph_that_a_person_added_stay_when_the_text_grows():
    finish(old=BIRDS.replace("# sent_id = a-s2", "# newdoc id = b\n# newpar\n# sent_id = a-s2"))
    assert marks(drafted("Terns dive . Herons wade . Egrets fly .")) == "a ¶ a-s1-1 a-s1 b ¶ a-s2"


def test_a_downloads_paragraph_is_released_unless_an_edited_file_has_removed_it():
    pages = ["# newpar\n" + saved(f"a-s{n}") for n in (1, 2, 3)]
    release(saved="".join(pages), copy=story("a-s3") + "# newpar\n" + story("a-s4"))
    assert marks(written()) == "a ¶ a-s1 ¶ a-s2 a-s3 ¶ a-s4"


def test_a_paragraph_is_released_if_any_download_of_its_sentence_has_it():
    begun = "# newpar\n" + download(story("a-s1"), only=[1])
    release(monday=begun, tuesday=saved("a-s1"))
    assert marks(written()) == "a ¶ a-s1"


def test_a_downloads_paragraph_gives_way_to_the_text():
    finish(saved="# newpar\n" + download(flat("a-s1:Herons wade .")))
    assert marks(drafted("Terns dive . Herons wade .")) == "a ¶ a-s1-1 a-s1"


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ("a-s4 _ _ a-s5 _", "a a-s4 a-s4-2 a-s4-3 a-s5 a-s5-2"),
        ("a-s4 _ a-s4-2", "a a-s4 a-s4-3 a-s4-2"),
        ("_ x y _", "x-1 x y y-2"),
        ("_ _", "1 2"),
    ],
)
def test_a_sentence_without_an_id_is_named_after_its_neighbour(ids, expected):
    comments = [[f"sent_id = {x}"] * (x != "_") for x in ids.split()]
    release(a="".join(five_words(at, *own) for at, own in enumerate(comments)))
    assert outline() == expected


def test_a_sentence_is_not_named_after_one_of_another_document():
    release(a=document("d", 1) + five_words(0, "newdoc id = e") + story("e-7"))
    assert outline() == "d d-0 e e-7-1 e-7"


ANSWERED = "a-s1:Herons don't waed by the old pier all day long ."


@pytest.mark.parametrize(
    "edited",
    [
        ["a-s1:Herons do n't wade by the old pier all day long ."],
        ["a-s1:Herons do n't waded by the old pier all day long ."],
        ["a-s1:Herons do n't wade by the old pier all daylong ."],  # as many tokens as before
        ["a-s1:Herons do n't wade by the pier all day long ."],
        ["a-s1:Herons don't wad by the old pier", "all day long ."],
        ["a-s1:Herons don't wade by the old pier all day long . Egrets fly"],
    ],
)
def test_a_file_that_recuts_a_sentence_and_mends_a_typo_wins_over_a_download(edited):
    block = flat(ANSWERED).replace("\tall\t_\t_", "\tall\t_\tDET")
    copy = flat(*edited).replace("\tall\t_\t_", "\tall\t_\tDET")
    if len(edited) > 1:
        block = block.replace("\t1\tdep", "\t_\t_")
    finish(saved=download(block), copy=copy)
    assert run("check", "work").exit_code == 0
    release()
    assert words_of(written()) == words_of(copy)


@pytest.mark.parametrize("word", ["waed", "pier"])
def test_a_recut_and_mended_sentence_must_still_agree_with_the_download(word):
    block = re.sub(f"(\t{word}\t.*)dep", r"\1obl", flat(ANSWERED))
    copy = flat("a-s1:Herons don't wade by the old pier all daylong .")
    with pytest.raises(depagg.DepaggError, match=f"'{word}' has HEAD 1, DEPREL obl"):
        release(saved=download(block), copy=copy)


@pytest.mark.parametrize(
    ("answered", "edited"),
    [
        (ANSWERED, "a-s1:Herons do n't wade by the old pier all day"),
        (ANSWERED, "a-s1:Herons do n't waed by the old pier all dya"),
        ("a-s2:prices rose by 6 percent in May", "a-s1:prices rose by 5 percent in May he said"),
    ],
)
def test_answered_words_that_the_edited_file_lacks_are_not_taken_for_a_typo(answered, edited):
    with pytest.raises(depagg.DepaggError, match="disagree"):
        release(saved=download(flat(answered)), copy=flat(edited))


def test_the_summary_counts_the_words_without_a_lemma_if_others_have_one():
    for lemma, is_told in ("_", False), ("go", True):
        finish(a=five_words(0) + row(1, "Go", 0, "root", upos="VERB", lemma=lemma) + "\n")
        said = run("release", "work", "-o", "UD", "--name", "en_x").stderr
        assert ("no lemma on 5 of the 6 words" in said) == ("lemma" in said) == is_told


def test_a_document_that_a_later_file_adds_to_is_opened_once():
    release(a=document("d", 1), b=document("e", 1), c=five_words(0, "newdoc id = d", "sent_id = x"))
    assert re.findall("# (?:newdoc id|sent_id) = (.*)", written()) == ["d", "d-0", "x", "e", "e-0"]


@pytest.mark.parametrize("content", ["", "\ufeff\r\n", "# to do\n"])
def test_an_empty_file_in_the_folder_is_named_and_passed_over(content):
    result = release(a="".join(EXAMPLE[:3]), b=content)
    assert written() == "".join(EXAMPLE[:3])
    merged = depagg.merge(SYSTEMS[:2], method="vote", corrections="work")
    for each in result, merged, depagg.check("work"):
        assert "work/b.conllu: has no sentences yet" in each.warnings


def test_ids_are_unique_and_stay_with_their_sentences():
    def batch(name):
        return five_words(name, "sent_id = 1") + five_words(name * 2)

    release(m=batch("m"))
    before = blocks_of(written())
    result = release(a=batch("a"))
    assert set(before) < set(blocks_of(written()))
    assert [len(own) for own in sets_by("sent_id").values()] == [1] * 4
    assert "work/a.conllu:1 to '1.2'" in result.warnings[0]


@pytest.mark.parametrize(
    ("n_documents", "expected"),
    [
        (9, {"test": 180}),
        (12, {"train": 140, "test": 100}),
        (20, {"train": 200, "dev": 100, "test": 100}),
        (100, {"train": 1600, "dev": 200, "test": 200}),
    ],
)
def test_the_sizes_are_those_of_the_checklist_and_documents_stay_whole(n_documents, expected):
    assert sizes(release(a=documents(range(n_documents)))) == expected
    sets = sets_by("sent_id")
    assert all(sets[name] == sets[name.partition("-")[0] + "-0"] for name in sets)


def test_the_ids_of_downloads_show_their_documents():
    blocks = [x for at in range(20) for x in blocks_of(document(f"d{at}", 3))]
    release(a="".join(download(block, at) for at, block in enumerate(blocks, 1)))
    sets = sets_by("sent_id")
    assert all(sets[name] == sets[name.partition("-")[0] + "-0"] for name in sets)
    assert {part for (part,) in sets.values()} == {"train", "dev", "test"}


def test_one_long_document_is_cut_and_does_not_all_follow_its_start_into_test():
    release(a=document("novel", 10))
    found = sizes(release(a=document("novel", 80)))
    assert 100 <= found["test"] <= 125
    assert 100 <= found["dev"] <= 125
    assert all(written(part).startswith("# newdoc id = novel\n") for part in found)


@pytest.mark.parametrize("every", [1, 4])
def test_repeats_never_straddle_two_sets(every):
    for n_documents in 20, 40:
        texts = [
            document(f"d{n}", ending=None if n % every else THANKS) for n in range(n_documents)
        ]
        found = sizes(release(a="".join(texts)))
        assert all(len(set(own)) == 1 for own in sets_by("text").values())
        assert sum(found.values()) == 20 * n_documents + 2 * n_documents // every
        assert found["test"] >= 75
        assert found["train"] >= 150


def test_no_sentence_changes_its_set_as_the_treebank_grows():
    before = {}
    for step, name in enumerate("zyxwv"):
        found = sizes(release(**{name: documents(range(7 * step, 7 * step + 7))}))
        assert before.items() <= sets_by("sent_id").items()
        before = sets_by("sent_id")
    assert found == {"train": 460, "dev": 100, "test": 140}
    assert not list(Path("UD").glob("*~"))


def respelt(block):
    return re.sub(r"^1\t.", "1\tX", block, flags=re.MULTILINE)


def cut_in_two(block):
    a, b, c, d, e = (word.form for word in words_of(block)[0])
    return sentence(f"{a}/0/root") + sentence(f"{b}/0/root {c}/1/obj {d}/1/obl {e}/1/advmod")


@pytest.mark.parametrize("correct", [respelt, cut_in_two])
def test_a_corrected_sentence_stays_in_its_set_even_without_an_id(correct):
    blocks = [five_words(at) for at in range(80)]
    release(a="".join(blocks))
    before = {
        part: re.findall(r"\t([a-p]{6})\t_\tADV", written(part)) for part in ("train", "test")
    }
    result = release(a="".join(map(correct, reversed(blocks))))
    for part, forms in before.items():
        assert all(form in written(part) for form in forms)
    assert sizes(result)["test"] == 5 * len(before["test"])
    assert not Path("UD/not-to-release").exists()


def test_a_rewritten_sentence_stays_in_its_set_by_its_id():
    def text(seed):
        return "".join(five_words(f"{seed} {at}", f"sent_id = story-{at}") for at in range(80))

    release(a=text("old"))
    before = sets_by("sent_id")
    release(a=text("new"))
    assert sets_by("sent_id") == before


def test_a_sentence_that_leaves_is_kept_and_comes_back_to_its_set():
    release(a=documents(range(5)), b=documents(range(5, 20)))
    before, texts = sets_by("sent_id"), [written(part) for part in ("train", "dev", "test")]
    result = release(b=five_words(0, "sent_id = new"), a=five_words(1, "sent_id = newer"))
    assert sizes(result) == {"test": 10}
    assert not Path("UD/en_x-ud-train.conllu").exists()
    assert Path("UD/not-to-release/en_x-withdrawn-from-test.conllu").read_text() == texts[2]
    assert any("had 20 sentences that the finished work lacks" in x for x in result.warnings)
    release(c=documents(reversed(range(30))))
    assert before.items() <= sets_by("sent_id").items()
    assert not list(Path("UD/not-to-release").iterdir())


def test_a_checkout_keeps_its_other_files_its_split_and_what_was_edited_there(monkeypatch, folder):
    release(a=documents(range(20)))
    before = sets_by("sent_id")
    others = {"README.md": "# Summary\n", ".git/HEAD": "ref\n", "not-to-release/x.conllu": "mine"}
    for name, text in others.items():
        Path("UD", name).parent.mkdir(exist_ok=True)
        Path("UD", name).write_text(text)
    edited = written().replace("\tobl\t", "\tnmod\t", 1).replace("\n", "\r\n").encode()
    Path("UD/en_x-ud-test.conllu").write_bytes(edited)
    monkeypatch.setenv("DEPAGG_STATE", str(folder / "of another machine"))
    result = release(A=documents(range(20, 40)))
    assert before.items() <= sets_by("sent_id").items()
    assert {name: Path("UD", name).read_text() for name in others} == others
    assert Path("UD/en_x-ud-test.conllu.~1~").read_bytes() == edited
    assert any("kept as UD/en_x-ud-test.conllu.~1~" in x for x in result.warnings)


def test_a_document_keeps_its_opening_when_its_first_sentence_is_unfinished():
    release(a=document("d").replace("\t2\tobl\t", "\t_\t_\t", 1), b=five_words(0, "sent_id = free"))
    assert re.findall("# (?:newdoc|sent_id).*", written())[:3] == [
        "# sent_id = free",
        "# newdoc id = d",
        "# sent_id = d-1",
    ]


def test_deps_that_only_some_sentences_have_are_left_out():
    result = release(a=five_words(0) + row(1, "Go", 0, "root", upos="VERB", deps="0:root") + "\n")
    assert "0:root" not in written()
    assert "work/a.conllu:1 has no DEPS" in result.warnings[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("work -o UD --name Buryat", "--name is 'Buryat'"),
        ("work -o UD --name en_y", "a release with another name"),
        ("work -o work/UD --name en_x", "inside an input"),
        ("UD -o UD --name en_x", "an input"),
        ("work -o work/a.conllu --name en_x", "inside an input"),
        ("work -o - --name en_x", "is not a folder"),
        ("work -o draft.conllu --name en_x", "is not a folder"),
        ("work -o UD --name en_x --json UD/en_x-ud-test.conllu", "two outputs"),
        ("draft.conllu -o UD --name en_x", "nobody has checked"),
        ("empty -o UD --name en_x", "no sentence is finished"),
        ("absent -o UD --name en_x", "absent"),
    ],
)
def test_a_refusal_leaves_the_release_as_it_was(arguments, cause):
    release(a=EXAMPLE[0])
    Path("empty").mkdir()
    if "draft" in arguments:
        depagg.merge(SYSTEMS[:2], "draft.conllu", method="vote")
    done = run("release", *arguments.split())
    assert done.exit_code == 1
    assert cause in done.stderr
    assert [path.read_text() for path in Path("UD").iterdir()] == [EXAMPLE[0]]


def faulty_work():
    """Two files. The second has a fault on line 28, below an unfinished sentence."""
    wrong = EXAMPLE[0].replace("\tforty\tNUM\t", "\tforty\tVERB\t")
    text = download(five_words(0), 8, only=[1]) + download(five_words(1), 9) + download(wrong)
    finish(a=EXAMPLE[1], b=text)
    assert "\tforty\tVERB" in text.split("\n")[27]


def test_without_the_validator_the_universal_rules_are_checked():
    faulty_work()
    done = run("release", "work", "-o", "UD", "--name", "en_x", "--json", "-")
    report = json.loads(done.stdout)
    assert done.exit_code == 1
    assert [(x["file"], x["line"]) for x in report["faults"]] == [("work/b.conllu", 28)]
    assert not report["validated"]
    assert "forty" in written()


@pytest.mark.slow
def test_the_validator_names_the_persons_own_lines():
    faulty_work()
    finish(c=EXAMPLE[2].replace("Number=Sing", "Nmber=Sing", 1))
    line = EXAMPLE[2].partition("Number=Sing")[0].count("\n") + 1
    done = run("release", "work", "-o", "UD", "--name", "en_x")
    assert done.exit_code == 1
    assert re.search(r"^work/b.conllu:28: .*\[rel-upos-nummod\]", done.stderr, re.MULTILINE)
    assert f"work/c.conllu:{line}: Feature Nmber" in done.stderr
    assert "register" not in done.stderr
    assert "knows no language" not in done.stderr


@pytest.mark.slow
def test_the_lists_of_a_new_language_are_a_step_to_take_and_no_fault():
    finish(a="".join(EXAMPLE[:9]))
    result = depagg.release("work", "UD", "qqq_x")
    assert result.validated
    assert result.faults == ()
    assert result.unregistered.keys() >= {"features", "relations", "auxiliaries"}
    said = run("release", "work", "-o", "UD", "--name", "qqq_x").stderr
    assert "UD knows no language with the code" in said


@pytest.mark.slow
def test_three_sets_pass_udvalidate(monkeypatch):
    monkeypatch.setattr("depagg.releasing.splitting._WORDS_IN_A_SET", 200)
    bare = [re.sub("^#.*\n", "", block, flags=re.MULTILINE) for block in EXAMPLE[40:]]
    assert len(release(a="".join(EXAMPLE[:40]), b="".join(bare)).sets) == 3
    command = sys.executable, "-m", "udtools.cli", "--lang", "en", *Path("UD").iterdir()
    assert subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.slow
def test_batches_go_from_text_files_to_a_release_that_udvalidate_accepts():
    finish(seed="".join(EXAMPLE[:30]))
    Path("texts").mkdir()
    texts = re.findall("^# text = (.*)", GOLD.read_text(), re.MULTILINE)
    for name, lines in ("one", texts[30:35]), ("two", texts[35:40]):
        Path(f"texts/{name}.txt").write_text(" ".join(lines))
        assert (
            run("parse", "texts", "-o", "draft", "--corrections", "work", "--valid").exit_code == 0
        )
        finish(**{name: "# depagg_read = yes\n" + Path(f"draft/{name}.conllu").read_text()})
        result = depagg.release("work", "UD", "qqq_x")  # English's lists may refuse a guessed tag.
        assert (result.validated, result.faults) == (True, ())
    released = "".join(
        re.findall("^# text = (.*)", Path("UD/qqq_x-ud-test.conllu").read_text(), re.MULTILINE)
    )
    assert released.replace(" ", "") == "".join(texts[:40]).replace(" ", "")
    command = sys.executable, "-m", "udtools.cli", "--lang", "qqq", "--level", "3"
    assert subprocess.run([*command, *Path("UD").iterdir()], capture_output=True).returncode == 0
