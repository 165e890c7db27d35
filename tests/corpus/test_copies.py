"""No sentence is lost or doubled, though the text repeats some and the files disagree."""

import random
import re
from collections import Counter
from itertools import permutations

import pytest

import depagg
from tests.corpus.corpora import trees, use_blocks_of
from tests.corpus.test_disorder import ALL, SHUFFLED, TEXT, THANKS, forms, merge, without, written
from tests.support import arcs_of, save

LONG = [words for words in trees(400, seed=3) if len(words) > 8]
QUOTE = "&#39;"


def flat(tokens):
    return [(form, min(at, 1), "dep" if at else "root") for at, form in enumerate(tokens)]


def retokenised(draw, words):
    """The same characters in other tokens. An escape that is cut apart no longer reads as one."""
    tokens = []
    for form, _, _ in words:
        at = draw.randrange(len(form)) if draw.random() < 0.3 else 0
        tokens += filter(None, [form[:at], form[at:]])
    return flat(tokens)


def damaged(draw, n, moves):
    """A file's sentences by number: a tenth missing, some perhaps moved, and one perhaps twice."""
    numbers = [number for number in range(n) if draw.random() > 0.1 or number == n - 1]
    for _ in range(draw.choice([1, 3]) if moves else 0):
        number = numbers.pop(draw.randrange(len(numbers) - 1))
        numbers.insert(draw.randrange(len(numbers)), number)
    if moves and draw.random() < 0.3:
        draw.shuffle(numbers)
    if draw.random() < 0.4:
        numbers.insert(draw.randrange(len(numbers)), draw.choice(numbers))
    return numbers


@pytest.mark.parametrize("seed", range(24))
def test_drops_moves_repeats_and_other_tokens_together(seed, folder, monkeypatch):
    draw = random.Random(seed)
    n, n_files, ids, keep_all = 40, draw.choice([3, 5]), seed % 2, draw.random() < 0.5
    text = draw.sample(LONG[1:], n)
    for number in draw.sample(range(n), 8):
        text[number] = flat([form for form, _, _ in text[number]] + [QUOTE, QUOTE, "."])
    # Without IDs, nothing says how many copies the text had.
    for repeated in (THANKS, LONG[0])[: 2 * ids]:
        at = draw.randrange(n - 5)
        for number in *range(at, at + 4), draw.randrange(n):
            text[number] = repeated
    files = [damaged(draw, n, moves=file == 0) for file in range(n_files)]
    own_texts = [[retokenised(draw, words) for words in text] for _ in files]
    paths = save(folder, *map(written, files, own_texts, [ids] * n_files))
    use_blocks_of(monkeypatch, draw.choice([150, 30_000]))
    result = depagg.merge(paths, method="vote", keep_all=keep_all).text

    def letters(words):
        return re.sub(r"[^a-zéT]", "", "".join(word[0] for word in words))

    least = 1 if keep_all else n_files
    expected = [at for at in range(n) if 2 * sum(at in file for file in files) >= least]
    assert Counter(map(letters, arcs_of(result))) == Counter(letters(text[at]) for at in expected)
    assert sorted(map(int, re.findall(r"sent_id = s(.*)", result))) == expected * ids


@pytest.mark.parametrize("rows", [200, 30_000])
@pytest.mark.parametrize("keep_all", [False, True])
def test_ids_settle_a_text_of_one_sentence_repeated(rows, keep_all, folder, monkeypatch):
    use_blocks_of(monkeypatch, rows)
    draw, text = random.Random(1), [THANKS] * 400
    files = [[n for n in range(400) if draw.random() > 0.05 or n == 399] for _ in range(3)]
    expected = [n for n in range(400) if sum(n in file for file in files) >= 2 - keep_all]
    assert merge(folder, files, text, keep_all=keep_all).text == written(expected, text)


@pytest.mark.parametrize("rows", [60, 30_000])
def test_files_of_equal_text_can_lack_different_copies(rows, folder, monkeypatch):
    use_blocks_of(monkeypatch, rows)
    text = [TEXT[20] if 20 <= number < 23 else words for number, words in enumerate(TEXT)]
    assert merge(folder, [without(20), without(21), without(22)], text).text == written(ALL, text)


def test_a_file_without_ids_does_not_hide_the_others_ids(folder):
    text = [THANKS if 20 <= number < 24 else words for number, words in enumerate(TEXT)]
    files = [written(without(20), text), written(without(21, 50), text)]
    paths = save(folder, *files, written(without(22), text, ids=False))
    assert forms(depagg.merge(paths, method="vote", keep_all=True).text) == forms(
        written(ALL, text)
    )


def test_counters_that_start_at_different_numbers_add_no_copy(folder):
    files = [written(range(first, first + 30), [THANKS] * 31) for first in (0, 1)]
    assert len(arcs_of(depagg.merge(save(folder, *files), method="vote").text)) == 30


@pytest.mark.parametrize("orders", list(permutations(["01234", "02314", "012314"]))[::2])
def test_a_sentence_that_one_file_moves_and_one_doubles_is_written_once(orders, folder):
    result = merge(folder, [map(int, order) for order in orders], LONG, ids=False)
    assert result.text == written(range(5), LONG, ids=False)
    assert [parser.voted for parser in result.parsers] == [100] * 3


@pytest.mark.parametrize("ids", [False, True])
def test_two_files_retries_do_not_make_a_repetition(ids, folder):
    files = [[*ALL[:60], 7, *ALL[60:]], [*ALL[:90], 7, *ALL[90:]], ALL]
    assert merge(folder, files, LONG, ids).text == written(ALL, LONG, ids)


def test_among_omissions_a_short_sentence_is_not_taken_for_a_distant_copy(folder):
    text = [THANKS if number in (5, 20, 90) else words for number, words in enumerate(TEXT)]
    files = [without(20, 30, 40), without(90, 50, 60)]
    assert merge(folder, files, text, ids=False).text == written(ALL, text, ids=False)


def test_a_short_sentence_matches_the_end_of_a_joined_one(folder):
    text = [THANKS if number == 20 else words for number, words in enumerate(TEXT)]
    files = [[*ALL[:19], (19, 20), *ALL[21:]], without(19)]
    assert forms(merge(folder, files, text, ids=False).text) == forms(written(ALL, text))


def test_of_two_files_a_moved_and_respelt_sentence_is_written_once(folder):
    text = [*TEXT[:7], flat(["It", "rained", "all", "of", "that", "week"]), *TEXT[8:]]
    respelt = [*TEXT[:7], flat(["It", "raned", "all", "of", "tht", "week"]), *TEXT[8:]]
    files = written(ALL, text, False), written([*without(7), 7], respelt, False)
    assert len(arcs_of(depagg.merge(save(folder, *files), method="vote").text)) == len(ALL)


def test_only_a_file_that_is_cut_short_is_said_to_stop_early(folder):
    def stopping(files):
        warnings = merge(folder, files, keep_all=True).warnings
        return re.findall(r"(p\d).conllu:\d+: stops early", " ".join(warnings))

    assert stopping([SHUFFLED, without(50), without(50)]) == []
    assert stopping([SHUFFLED, ALL[:100], ALL]) == ["p1"]
