"""Files whose sentences are missing, repeated, moved or broken elsewhere."""

import random
import re

import pytest

import depagg
from tests.corpus.corpora import conllu, trees, use_blocks_of
from tests.corpus.test_pipes import Pipe
from tests.support import arcs_of, run, save

TEXT = trees(120)
ALL = list(range(len(TEXT)))
THANKS = [("Thanks", 0, "root"), ("!", 1, "punct")]


def written(groups, text=TEXT, ids=True):
    """Each group is a sentence's number, or a tuple of those that the file joins."""
    blocks = []
    for group in groups:
        numbers, words = group if isinstance(group, tuple) else (group,), []
        for number in numbers:
            shift = len(words)
            words += [
                (form, head + shift, label) if head or not shift else (form, 1, "parataxis")
                for form, head, label in text[number]
            ]
        blocks.append(f"# sent_id = s{numbers[0]}\n" * ids + conllu([words]))
    return "".join(blocks)


def merge(folder, files, text=TEXT, ids=True, **options):
    paths = save(folder, *(written(file, text, ids) for file in files))
    return depagg.merge(paths, method="vote", **options)


def forms(text):
    return [form for words in arcs_of(text) for form, _, _ in words]


def without(*gone):
    return [number for number in ALL if number not in gone]


def disordered(draw, file, n_files):
    """Only one file moves or joins any given sentence, so that the majority is never in doubt."""
    numbers = [number for number in ALL if draw.random() > 0.12 or number == ALL[-1]]
    for _ in range(draw.choice([0, 1, 3]) if file == 0 else 0):
        at = draw.randrange(len(numbers))
        batch = numbers[at : at + draw.choice([1, 1, 4, 30])]
        del numbers[at : at + len(batch)]
        at = draw.randrange(len(numbers) + 1)
        numbers[at:at] = batch
    if file == 0 and draw.random() < 0.2:
        draw.shuffle(numbers)
    for _ in range(draw.choice([0, 0, 2])):
        at, to = draw.randrange(len(numbers)), draw.randrange(len(numbers) + 1)
        numbers[to:to] = [n for n in numbers[at : at + draw.choice([1, 9])] if n % n_files == file]
    groups = []
    for number in numbers:
        follows = groups and groups[-1][-1] == number - 1 and number % n_files == file
        if follows and draw.random() < 0.5:
            groups[-1] += (number,)
        else:
            groups.append((number,))
    return groups


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_each_sentence_is_written_once_whatever_the_disorder(seed, folder, monkeypatch):
    draw = random.Random(seed)
    n_files, keep_all, ids = draw.choice([3, 5]), draw.random() < 0.4, draw.random() < 0.5
    files = [disordered(draw, file, n_files) for file in range(n_files)]
    held = [{number for group in file for number in group} for file in files]
    expected = [n for n in ALL if 2 * sum(n in own for own in held) >= (1 if keep_all else n_files)]
    use_blocks_of(monkeypatch, draw.choice([100, 250, 30_000]))
    text = merge(folder, files, ids=ids, keep_all=keep_all).text

    number_of = {"".join(word[0] for word in words): number for number, words in enumerate(TEXT)}
    found = [number_of[each] for each in re.findall("|".join(number_of), "".join(forms(text)))]
    assert sorted(found) == expected
    assert len(forms(text)) == sum(len(TEXT[number]) for number in expected)
    for own in held[1:] if n_files == 5 else [held[1] & held[2]]:
        sure = [
            number for number in found if number in own and sum(number in h for h in held[1:]) > 1
        ]
        assert sure == sorted(sure)
    names = re.findall(r"sent_id = (.*)", text)
    assert len(set(names)) == len(names) == len(arcs_of(text)) * ids


SHUFFLED = random.Random(0).sample(ALL, len(ALL))
SCENARIOS = {
    "retried at the end": ([[*without(7), 7], ALL, ALL], ALL),
    "written twice": ([ALL + ALL, ALL, ALL], ALL),
    "written twice, of two": ([ALL + ALL, ALL], ALL),
    "each sentence twice": ([sorted(ALL + ALL), ALL], ALL),
    "thirds swapped": ([ALL[:40] + ALL[80:] + ALL[40:80], ALL, ALL], ALL),
    "shuffled": ([ALL, SHUFFLED, ALL], ALL),
    "most are shuffled alike": ([ALL, SHUFFLED, SHUFFLED], SHUFFLED),
    "neighbours missing": ([without(7), without(8), without(9)], ALL),
    "parts": ([ALL[:15], ALL[90:], ALL], ALL),
    "most lack the middle": ([*[ALL[:12] + ALL[108:]] * 2, ALL], ALL[:12] + ALL[108:]),
    "one joins sentences from afar": ([[(0, 99), *without(0, 99)], ALL, ALL], ALL),
}


@pytest.mark.parametrize(
    ("rows", "ids"), [pytest.param(200, True, marks=pytest.mark.slow), (30_000, False)]
)
@pytest.mark.parametrize("name", SCENARIOS)
def test_the_majority_decides_the_sentences_and_their_order(name, rows, ids, folder, monkeypatch):
    use_blocks_of(monkeypatch, rows)
    files, expected = SCENARIOS[name]
    assert merge(folder, files, ids=ids).text == written(expected, ids=ids)


@pytest.mark.parametrize("rows", [150, 30_000])
def test_a_moved_sentence_votes_and_a_doubled_one_is_reported(rows, folder, monkeypatch):
    use_blocks_of(monkeypatch, rows)
    result = merge(folder, [SHUFFLED, [*ALL, 3, 4], ALL])
    assert [parser.voted for parser in result.parsers] == [100] * 3
    moved, doubled = result.warnings
    assert re.search(r"p0.conllu: has sentences in another order", moved)
    line = written(ALL).count("\n") + 2
    assert re.search(
        rf"p1.conllu: has 2 sentences twice.*p1.conllu:{line}, '{TEXT[3][0][0]} ", doubled
    )


def test_of_two_files_the_one_whose_ids_ascend_gives_the_order(folder):
    assert (
        merge(folder, [SHUFFLED, ALL]).text == merge(folder, [ALL, SHUFFLED]).text == written(ALL)
    )


@pytest.mark.parametrize("ids", [False, True])
def test_overlapping_batches_are_joined_with_what_they_repeat(ids, folder, monkeypatch):
    use_blocks_of(monkeypatch, 150)
    text = [THANKS if number in (15, 60, 105) else words for number, words in enumerate(TEXT)]
    paths = save(folder, *(written(part, text, ids) for part in (ALL[72:], ALL[:48], ALL[36:84])))
    assert run("merge", *paths, "--method", "vote", "--keep-all").stdout == written(ALL, text, ids)


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("files", [[without(20), without(90), ALL], [SHUFFLED, ALL, without(20)]])
def test_a_sentence_that_the_text_repeats_stays_repeated(files, ids, folder):
    text = [TEXT[20] if number == 90 else words for number, words in enumerate(TEXT)]
    assert merge(folder, files, text, ids).text == written(ALL, text, ids)


def test_a_sentence_is_not_found_inside_its_longer_neighbour(folder):
    text = [*TEXT[:20], TEXT[20][:1] + TEXT[21] + TEXT[20][1:], *TEXT[21:]]
    text[20] = [(w[0], *((1, "dep") if at else (0, "root"))) for at, w in enumerate(text[20])]
    files = [without(20), without(21, 50, 60), without(70, 80, 90, 100)]
    assert merge(folder, files, text, ids=False).text == written(ALL, text, ids=False)


def test_ids_tell_two_files_gaps_from_a_move(folder):
    text = [THANKS if number in (20, 90) else words for number, words in enumerate(TEXT)]
    assert merge(folder, [without(20), without(90)], text).text == written(ALL, text)


def test_sentences_that_differ_in_a_number_are_not_taken_for_each_other(folder):
    text = [[("Measurement", 0, "root"), (str(n), 1, "dep"), ("succeeded", 1, "acl")] for n in ALL]
    result = merge(folder, [without(17, 41, 10), without(18, 93, 101)], text, ids=False)
    assert sorted(arcs_of(result.text)) == sorted(arcs_of(written(ALL, text)))


def test_a_sentence_both_moved_and_respelt_votes(folder):
    respelt = [[(words[0][0] + "x", *words[0][1:]), *words[1:]] for words in TEXT]
    paths = save(folder, written(ALL), written(SHUFFLED, respelt, ids=False), written(ALL))
    result = depagg.merge(paths, method="vote")
    assert result.text == written(ALL)
    assert result.parsers[1].voted > 95


@pytest.mark.parametrize("given", [ALL[:30], ALL[70:], SHUFFLED[:25]], ids=["start", "end", "any"])
def test_a_segmentation_gives_the_sentences_and_their_order(given, folder, monkeypatch):
    use_blocks_of(monkeypatch, 150)
    (folder / "words").write_text(written(given))
    result = merge(folder, [ALL, SHUFFLED, ALL], segmentation="words")
    assert result.text == written(given)
    assert [parser.voted for parser in result.parsers] == [100] * 3


def test_gold_for_some_sentences_in_any_order_scores_those(folder, monkeypatch):
    use_blocks_of(monkeypatch, 150)
    [system] = depagg.evaluate(*save(folder, written(SHUFFLED[:40]), written(ALL))).systems
    share = len(forms(written(SHUFFLED[:40]))) / len(forms(written(ALL)))
    assert (system.las, system.official) == (100, False)
    assert system.coverage == pytest.approx(100 * share)


def test_a_warning_about_a_reordered_file_names_its_true_line(folder):
    longer = [[*words, ("extra", 1, "dep")] if n == 50 else words for n, words in enumerate(TEXT)]
    longer[50].insert(2, longer[50].pop())
    longer[50] = [(form, min(at, 1), "dep") for at, (form, _, _) in enumerate(longer[50])]
    paths = save(folder, written(ALL), written(SHUFFLED, longer), written(ALL))
    line = paths[1].read_text().split("\textra\t")[0].count("\n") + 1
    assert f"p1.conllu:{line}, 'extra" in " ".join(depagg.merge(paths, method="vote").warnings)


@pytest.mark.parametrize("name", ["shuffled", "written twice", "thirds swapped"])
def test_past_the_limit_disorder_is_refused(name, folder, monkeypatch):
    use_blocks_of(monkeypatch, 150)
    monkeypatch.setattr("depagg.corpus.planning.MAX_REORDERED_WORDS", 500)
    monkeypatch.setattr("depagg.corpus.planning.MAX_BLOCK_WORDS", 300)
    with pytest.raises(depagg.DepaggError, match="reordered only up to 500 words"):
        merge(folder, SCENARIOS[name][0])


def moved_to(place, number=20):
    return [*without(number)[:place], number, *without(number)[place:]]


@pytest.mark.parametrize(
    "files",
    [
        [moved_to(90), without(20), ALL],
        [moved_to(90), moved_to(60), ALL],
        [moved_to(90), without(20), [*ALL[:19], (19, 20), *ALL[21:]]],
        [moved_to(90), ALL],
        [moved_to(120), ALL, ALL],
        [[*ALL, 20], ALL, ALL],
    ],
    ids=["one lacks it", "two move it", "one joins it", "of two", "to the end", "again at the end"],
)
def test_a_short_sentence_that_has_moved_far_is_written_once_or_refused(files, folder, monkeypatch):
    use_blocks_of(monkeypatch, 150)
    text = [THANKS if number == 20 else words for number, words in enumerate(TEXT)]
    assert forms(merge(folder, files, text, ids=False).text).count("Thanks") == 1
    monkeypatch.setattr("depagg.corpus.planning.MAX_REORDERED_WORDS", 500)
    with pytest.raises(depagg.DepaggError, match="reordered only up to 500 words"):
        merge(folder, files, text, ids=False)


@pytest.mark.parametrize(
    ("files", "thanks"),
    [
        ([moved_to(90), ALL, ALL], [20]),
        ([without(20), without(90)], [5, 20, 90]),
        ([without(20), ALL[:112], ALL[:112]], [20, 115]),
    ],
    ids=["most have it in place", "the text repeats it", "one goes on alone"],
)
def test_past_the_limit_a_short_sentence_is_no_cause_to_refuse(files, thanks, folder, monkeypatch):
    use_blocks_of(monkeypatch, 150)
    monkeypatch.setattr("depagg.corpus.planning.MAX_REORDERED_WORDS", 500)
    text = [THANKS if number in thanks else words for number, words in enumerate(TEXT)]
    assert merge(folder, files, text, ids=False).text == written(ALL, text, ids=False)


def test_files_in_order_are_streamed_at_any_length(folder, monkeypatch):
    use_blocks_of(monkeypatch, 150)
    monkeypatch.setattr("depagg.corpus.planning.MAX_REORDERED_WORDS", 500)
    files = [without(*ALL[file::7], *ALL[50:70] * (file == 0)) for file in range(3)]
    expected = [number for number in ALL if sum(number in file for file in files) > 1]
    assert merge(folder, files).text == written(expected)


@pytest.mark.slow
def test_a_pipe_is_reordered_unless_a_model_has_it_read_just_once(folder, monkeypatch):
    use_blocks_of(monkeypatch, 150)
    a, b = save(folder, written(ALL), written(ALL))

    def inputs(order):
        return {"a": a, "b": b, "piped": Pipe(written(order))}

    moved = ALL[10:] + ALL[:10]
    assert depagg.merge(inputs(moved), method="vote").text == written(ALL)
    model = depagg.fit(inputs(ALL), method="vote")
    assert depagg.merge(inputs([1, 0, *ALL[2:]]), model=model).text == written(ALL)
    with pytest.raises(depagg.DepaggError, match="a pipe cannot be read again"):
        depagg.merge(inputs(moved), model=model)


def test_short_sentences_inside_anothers_long_one_survive_a_third_files_gaps(folder):
    text = [[(words[0][0] + words[1][0] + "um", 0, "root")] for words in trees(120, seed=5)]
    text = [TEXT[n] if n % 9 == 8 else words for n, words in enumerate(text)]
    paragraphs = [tuple(ALL[at : at + 12]) for at in ALL[::12]]
    result = merge(folder, [without(*ALL[3::5]), without(50), paragraphs], text, ids=False)
    assert forms(result.text) == forms(written(ALL, text))
