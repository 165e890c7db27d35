"""Cut a parse's tokens and sentences differently, keeping its characters and valid trees."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

TOKEN_SHARE, BREAK_SHARE = 0.01, 0.05
_ID, _FORM, _HEAD, _DEPREL, _DEPS, _MISC = 0, 1, 6, 7, 8, 9


@dataclass(eq=False)
class _Word:
    columns: list[str]
    head: "_Word | None" = None


def recut(
    sentences: Iterable[str],
    seed: str,
    token_share: float = TOKEN_SHARE,
    break_share: float = BREAK_SHARE,
) -> Iterator[str]:
    """Sentences are CoNLL-U text without the blank line. Half the changes split, half join."""
    rng = random.Random(seed)
    held: list[_Word] = []  # the start of a sentence whose break was dropped
    comments: list[str] = []
    for sentence in sentences:
        lines = sentence.split("\n")
        words = _words(lines)
        if not words:
            if held:
                yield _text(comments, held)
            held = []
            yield sentence
            continue
        if not held:
            comments = [line for line in lines if line.startswith("#")]
        words, held = held + _recut_tokens(words, rng, token_share), []
        chance = rng.random()
        if chance < break_share / 2:
            held = words
        elif chance < break_share and len(words) > 1:
            cut = rng.randrange(1, len(words))
            yield _text(comments, words[:cut])
            yield _text([line for line in comments if line.startswith("# text =")], words[cut:])
        else:
            yield _text(comments, words)
    if held:
        yield _text(comments, held)


def _words(lines: list[str]) -> list[_Word]:
    """Empty for a sentence to leave alone: one with multiword tokens, empty nodes or faults."""
    words = [_Word(line.split("\t")) for line in lines if not line.startswith("#")]
    by_id = {"0": None} | {str(at): word for at, word in enumerate(words, 1)}
    for at, word in enumerate(words, 1):
        columns = word.columns
        if len(columns) != 10 or columns[_ID] != str(at) or columns[_HEAD] not in by_id:
            return []
        word.head = by_id[columns[_HEAD]]
    return words


def _recut_tokens(words: list[_Word], rng: random.Random, share: float) -> list[_Word]:
    cut: list[_Word] = []
    for word in words:
        chance, form = rng.random(), word.columns[_FORM]
        if chance < share / 2 and cut:
            cut[-1] = _join(cut[-1], word, [*words, *cut])
        elif share / 2 <= chance < share and len(form) > 1 and " " not in form:
            rest, middle = _Word(list(word.columns), word), len(form) // 2
            word.columns[_FORM], word.columns[_MISC] = form[:middle], "SpaceAfter=No"
            rest.columns[_FORM], rest.columns[_DEPREL] = form[middle:], "dep"
            cut += [word, rest]
        else:
            cut.append(word)
    return cut


def _join(left: _Word, right: _Word, words: list[_Word]) -> _Word:
    """The word nearer the root survives, so that taking the other's dependents makes no cycle."""
    kept, lost = sorted((left, right), key=lambda word: _depth(word, len(words)))
    kept.columns[_FORM] = left.columns[_FORM] + right.columns[_FORM]
    kept.columns[_MISC] = right.columns[_MISC]
    for word in words:
        if word.head is lost:
            word.head = kept
    return kept


def _depth(word: _Word, limit: int) -> int:
    depth = 0
    while word.head and depth < limit:  # the limit is for parses with cycles
        word, depth = word.head, depth + 1
    return depth


def _text(comments: list[str], words: list[_Word]) -> str:
    """The first word whose head is not here becomes the root, and takes any others."""
    ids: dict[_Word | None, int] = {word: at for at, word in enumerate(words, 1)}
    root, rows, text = 0, [], ""
    for at, word in enumerate(words, 1):
        row, head = list(word.columns), ids.get(word.head)
        if head is None:
            head, row[_DEPREL] = root, "parataxis" if root else "root"
            root = root or at
        row[_ID], row[_HEAD] = str(at), str(head)
        if row[_DEPS] != "_":
            row[_DEPS] = f"{head}:{row[_DEPREL]}"
        rows.append("\t".join(row))
        text += row[_FORM] + ("" if "SpaceAfter=No" in row[_MISC] else " ")
    restated = f"# text = {text.rstrip()}"
    return "\n".join([*(restated if c.startswith("# text =") else c for c in comments), *rows])
