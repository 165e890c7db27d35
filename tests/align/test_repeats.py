"""Sentences that files write twice, move or respell, and those that the text itself repeats."""

import pytest

import depagg
from tests.corpus.corpora import use_blocks_of
from tests.corpus.test_copies import LONG, flat
from tests.corpus.test_disorder import ALL, SHUFFLED, THANKS, forms, merge, without, written
from tests.support import save

TEXT = LONG[: len(ALL)]


def overlapping(size, overlap):
    return [number for at in ALL[::size] for number in ALL[at : at + size + overlap]]


def joined(numbers, *firsts):
    """The sentences, with each of `firsts` joined to the next."""
    return [(n, n + 1) if n in firsts else n for n in numbers if n - 1 not in firsts]


def with_sentences(changes):
    return [changes.get(number, words) for number, words in enumerate(TEXT)]


def respelt(words):
    return [*words[:2], (words[2][0] + "q", *words[2][1:]), *words[3:]]


def merged(folder, *texts, **options):
    return depagg.merge(save(folder, *texts), method="vote", **options).text


@pytest.mark.parametrize("ids", [False, True])
def test_batches_that_overlap_at_one_place_in_two_files_are_written_once(ids, folder):
    files = [overlapping(20, 4), overlapping(30, 6), ALL]
    assert merge(folder, files, TEXT, ids).text == written(ALL, TEXT, ids)


def test_ids_show_that_two_files_have_the_same_overlaps(folder):
    files = [overlapping(30, 3), overlapping(30, 3), ALL]
    assert merge(folder, files, TEXT).text == written(ALL, TEXT)


def test_a_chorus_that_one_file_has_just_once_stays_repeated(folder):
    sung = ALL[:54] + ALL[50:]
    assert merge(folder, [sung, sung, ALL], TEXT, False).text == written(sung, TEXT, False)


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        [
            ALL[:20] + joined(ALL[90:], 104) + joined(ALL[20:], 95),
            ALL[:60] + ALL[5:45] + joined(ALL[60:], 110),
        ],
        [
            joined(ALL[:100], 70) + joined(ALL[60:], 85),
            ALL[:65] + ALL[5:55] + joined(ALL[65:], 90),
        ],
    ],
    ids=["early", "restarted"],
)
def test_a_batch_written_again_with_other_breaks_is_written_once(files, ids, folder):
    assert forms(merge(folder, [*files, ALL], TEXT, ids).text) == forms(written(ALL, TEXT))


def test_a_batch_of_short_sentences_that_some_move_and_one_doubles_is_written_once(folder):
    text = with_sentences({n: flat([word[0] for word in TEXT[n][:3]]) for n in range(10, 16)})
    moved = ALL[:10] + ALL[16:106] + ALL[10:16] + ALL[106:]
    files = [moved, ALL[:106] + ALL[10:16] + ALL[106:], ALL]
    assert forms(merge(folder, files, text, False).text) == forms(written(ALL, text))


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("order", [ALL, SHUFFLED], ids=["in order", "shuffled"])
def test_a_respelt_copy_of_a_repeated_sentence_is_no_new_sentence(order, ids, folder):
    text = with_sentences({90: TEXT[20]})
    good, other = written(ALL, text, ids), with_sentences({90: respelt(TEXT[20])})
    assert merged(folder, good, written(order, other, ids), good, keep_all=True) == good


def test_a_batch_written_again_in_other_spellings_is_written_once(folder):
    text = TEXT + TEXT[30:60]
    for number in 34, 42, 50, 128, 136, 144:
        text[number] = respelt(text[number])
    good, retried = written(ALL, TEXT, False), written(range(len(text)), text, False)
    assert merged(folder, good, retried, good, keep_all=True) == good


def test_a_moved_copy_of_a_frequent_sentence_is_no_new_sentence(folder):
    text = with_sentences(dict.fromkeys((10, 40, 70), THANKS))
    files = [[*without(40)[:100], 40, *without(40)[100:]], ALL, ALL]
    assert merge(folder, files, text, False, keep_all=True).text == written(ALL, text, False)


def test_greetings_that_differ_in_punctuation_are_two_sentences(folder):
    text = with_sentences({10: flat(["Sheridan", ":"]), 80: flat(["Sheridan", ","])})
    files = [without(80), without(80), ALL]
    assert merge(folder, files, text, False, keep_all=True).text == written(ALL, text, False)


def test_what_only_a_shuffled_file_has_stays_in_the_sentence_that_it_is_joined_to(folder):
    result = merge(folder, [without(51), joined(SHUFFLED[::-1], 50, 80, 90)], TEXT, ids=False)
    assert sorted(forms(result.text)) == sorted(forms(written(ALL, TEXT)))


def test_a_tie_on_order_goes_to_the_file_that_moves_nothing(folder):
    gone = range(60, 90, 3)
    first, second = without(55, *gone), without(10, 55, *gone)
    for at in 15, 30, 70, 100:
        first.insert(at + 5, first.pop(at))
    second[90:90], second[40:40] = [55], [10]
    assert merge(folder, [first, second, ALL], TEXT, False).text == written(
        without(*gone), TEXT, False
    )


def test_a_sentence_is_not_taken_for_a_similar_one_that_a_file_has_joined_to_another(folder):
    asked = "Which compact system camera should I get ?"
    planned = "I plan on buying a compact system camera at the best price ."
    text = with_sentences({50: flat(asked.split()), 52: flat(planned.split())})
    files = [without(50), joined(without(10, 20, 90, 95), 49), without(51, 52)]
    assert forms(merge(folder, files, text, False).text) == forms(written(ALL, text))


@pytest.mark.parametrize("times", [2, 4])
def test_a_text_that_is_all_repeats_loses_nothing_to_omissions(times, folder):
    numbers = range(40 * times)
    text = TEXT[:40] * times
    gone = [(3, 12, 20, 26, 31, 50, 146), (7, 16, 35, 43, 58, 62, 146), (9, 22, 28, 45, 54, 70, 73)]
    files = [[number for number in numbers if number not in each] for each in gone]
    assert merge(folder, files, text, False, keep_all=True).text == written(numbers, text, False)


def test_a_frequent_sentence_in_a_batch_that_is_moved_and_doubled_is_kept(folder):
    text = with_sentences(dict.fromkeys((10, 40, 72), THANKS))
    batch = ALL[70:76]
    disordered = ALL[:20] + batch + ALL[20:70] + ALL[76:100] + batch + ALL[100:]
    result = merge(folder, [disordered, ALL], text, ids=False)
    assert sorted(forms(result.text)) == sorted(forms(written(ALL, text)))


def test_a_sentence_that_is_split_early_and_then_respelt_is_written_whole(folder):
    words = [form for number in (50, 119, 118) for form, _, _ in TEXT[number]]
    text = with_sentences({50: flat(words)})[:100]
    split = [*text[:50], flat(words[:2]), respelt(flat(words[2:])), *text[51:]]
    good = written(range(100), text, False)
    others = written(range(101), split, False), written(without(50, 60, 70)[:97], text, False)
    assert forms(merged(folder, good, *others)) == forms(good)
    assert depagg.merge(save(folder, good, others[0], good), method="vote").parsers[1].voted > 99


@pytest.mark.parametrize("rows", [200, 30_000])
def test_two_files_that_lack_different_copies_lose_neither(rows, folder, monkeypatch):
    use_blocks_of(monkeypatch, rows)
    long = flat([form for form, _, _ in TEXT[20] + TEXT[90]])
    text = with_sentences({20: long, 90: long})
    result = merge(folder, [without(20), without(90), ALL], text, ids=False)
    assert result.text == written(ALL, text, ids=False)


def test_a_sentence_that_two_files_retry_at_the_end_is_written_once(folder):
    files = [[*without(20), 20], [*ALL, 20], ALL]
    assert merge(folder, files, TEXT, ids=False).text == written(ALL, TEXT, ids=False)


@pytest.mark.parametrize(
    "gone", [[[], [82]], [[22], [83]], [[], [80]], [[22], [82]], [[22, 23], [82, 83], []]]
)
def test_a_quoted_passage_keeps_the_sentences_that_files_omit_from_it(gone, folder):
    text = with_sentences({80 + at: TEXT[20 + at] for at in range(6)})
    result = merge(folder, [without(*own) for own in gone], text, ids=False)
    assert result.text == written(ALL, text, ids=False)


def test_a_sentence_that_is_moved_and_doubled_close_by_is_written_once_amid_omissions(folder):
    gaps = without(*range(60, 90, 4))
    files = [gaps, [*ALL[:20], 21, 20, *ALL[22:]], [*ALL[:22], 20, *ALL[22:]]]
    assert sorted(forms(merge(folder, files, TEXT, False).text)) == sorted(
        forms(written(ALL, TEXT))
    )
