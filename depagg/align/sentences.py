"""A file's sentences as one string, and what the files' sentence IDs are worth."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise

from depagg.align.text import normal_text
from depagg.conll.table import Table

# Text shorter than this, such as "Thank you.", turns up in many places by chance.
DISTINCTIVE_CHARS = 24

# Tokenisers cut escapes such as `&#39;` apart, which hides them from `normal_form`.
_NOT_LETTERS = re.compile(r"&#?\w{1,6};|[\W_]")
_LAST_NUMBER = re.compile(r"[0-9]{1,18}$")
_TRUSTED_ID_SHARE = 0.9
_IDS_COMPARED = 500
_COST_OF_A_DOUBLE = 10
_END_CHARS = 16


@dataclass(frozen=True)
class Sentences:
    """S sentences, or parts of sentences, in normal form and joined into one string."""

    chars: str
    edges: list[int]  # (S + 1,)
    ids: list[str]  # (S,) each one's sent_id, or ""

    @classmethod
    def of(cls, sentences: Sequence[str], ids: Sequence[str]) -> "Sentences":
        return cls("".join(sentences), list(accumulate(map(len, sentences), initial=0)), list(ids))

    @classmethod
    def of_table(cls, table: Table) -> "Sentences":
        text = normal_text(table)
        return cls(text.chars, text.bounds[table.sentence_tokens].tolist(), sentence_ids(table))

    @classmethod
    def joined(cls, parts: Sequence["Sentences"]) -> "Sentences":
        sentences = [sentence for part in parts for sentence in part]
        return cls.of(sentences, [name for part in parts for name in part.ids])

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[str]:
        return (self.chars[start:stop] for start, stop in pairwise(self.edges))

    def __getitem__(self, sentence: int) -> str:
        return self.chars[self.edges[sentence] : self.edges[sentence + 1]]

    def opening(self, n_sentences: int) -> "Sentences":
        """Return the first `n_sentences` sentences."""
        edges = self.edges[: n_sentences + 1]
        return Sentences(self.chars[: edges[-1]], edges, self.ids[:n_sentences])

    def sentence_at(self, place: int) -> int:
        """Return the sentence that holds the character at `place`."""
        return bisect_right(self.edges, place) - 1

    def id_from(self, start: int) -> str:
        """Return the ID of the sentence that starts at the character `start`, or ""."""
        sentence = self.sentence_at(start)
        return self.ids[sentence] if self.edges[sentence] == start else ""

    @cached_property
    def by_id(self) -> dict[str, int]:
        """Map each ID that is used only once to its sentence."""
        uses = Counter(self.ids)
        return {name: at for at, name in enumerate(self.ids) if name and uses[name] == 1}


class Census:
    """Which files have each sentence, and which sentences the text seems to repeat."""

    def __init__(self, texts: Sequence[Sentences]) -> None:
        self._files: dict[str, int] = {}  # a bit for each file
        self.repeated: set[str] = set()
        for file, text in enumerate(texts):
            for sentence in text:
                files = self._files.get(sentence, 0)
                if files & 1 << file:
                    self.repeated.add(sentence)
                self._files[sentence] = files | 1 << file
        for text in texts if self.repeated else ():
            self.repeated |= self._omitted_from_a_copy(text)

    def _omitted_from_a_copy(self, text: Sentences) -> set[str]:
        """Return each B of a file that has both ABC and AC. Another file may lack the other B."""
        pairs = {pair for pair in pairwise(text) if self.repeated.issuperset(pair)}
        return {b for (a, b), (_, c) in pairwise(pairwise(text)) if (a, c) in pairs}

    def is_sentence(self, chars: str) -> bool:
        return chars in self._files

    def n_files(self, sentence: str) -> int:
        return self._files.get(sentence, 0).bit_count()

    def are_distinct(self, a: str, b: str, in_place: bool = False) -> bool:
        """Whether some file has both texts as sentences, so that neither is the other respelt.

        A file may also have a sentence twice and respell one copy. So if the sentence recurs, or
        the two texts stand `in_place` of each other, it takes two files to vouch for each.
        """
        with_a, with_b = self._files.get(a, 0), self._files.get(b, 0)
        if a == b or not with_a & with_b:
            return False
        may_be_copy = in_place or a in self.repeated or b in self.repeated
        return not may_be_copy or min(with_a.bit_count(), with_b.bit_count()) > 1

    def have_distinct_ends(self, a: str, b: str) -> bool:
        """Like `are_distinct`, for texts that the file may have joined to other sentences."""
        with_a, with_b = (
            self._files_by_end.get(text[:_END_CHARS], 0)
            | self._files_by_end.get(text[-_END_CHARS:], 0)
            for text in (a, b)
        )
        share_an_end = a[:_END_CHARS] == b[:_END_CHARS] or a[-_END_CHARS:] == b[-_END_CHARS:]
        return bool(with_a & with_b) and not share_an_end

    @cached_property
    def _files_by_end(self) -> dict[str, int]:
        """Map the first and the last few characters of each sentence to the files that have it."""
        by_end: dict[str, int] = {}
        for sentence, files in self._files.items():
            for end in sentence[:_END_CHARS], sentence[-_END_CHARS:]:
                by_end[end] = by_end.get(end, 0) | files
        return by_end


def sentence_ids(table: Table) -> list[str]:
    """Return each sentence's sent_id, or ""."""
    return [name or "" for name in table.comment_values("sent_id")]


def letters_of(text: str) -> str:
    """Return a text's letters and digits, without those of escapes."""
    return _NOT_LETTERS.sub("", text)


def by_typicality(texts: Sequence[Sentences]) -> list[int]:
    """Rank the files, first those whose pairs of neighbouring sentences most others share."""
    # Only the equality of these hashes matters, so the hash seed does not.
    pairs = [set(map(hash, pairwise(text))) for text in texts]
    repeats = [{sentence for sentence, n in Counter(text).items() if n > 1} for text in texts]
    n_holders, n_repeaters = Counter(chain(*pairs)), Counter(chain(*repeats))

    def merit(file: int) -> tuple[object, ...]:
        text = texts[file]
        score = sum(map(n_holders.__getitem__, pairs[file])) - len(pairs[file])
        # A sentence that stands twice in the first file can draw the others apart.
        score -= _COST_OF_A_DOUBLE * sum(n_repeaters[sentence] == 1 for sentence in repeats[file])
        return len(text) > 0, score, ids_ascend(text), len(text), text.chars, text.edges, text.ids

    return sorted(range(len(texts)), key=merit, reverse=True)


def ids_ascend(text: Sentences) -> bool:
    """Whether nearly every ID comes after the one before it, as in a file that is not shuffled."""
    ids = text.ids[:_IDS_COMPARED]
    return 4 * sum((len(a), a) < (len(b), b) for a, b in pairwise(ids)) > 3 * (len(ids) - 1)


def with_shared_ids(texts: Sequence[Sentences], ranking: Sequence[int]) -> list[Sentences]:
    """Return the texts with only the IDs that name the same sentence in any file."""
    sharing = _files_sharing_ids(texts, ranking)
    n_files = Counter(name for file in sharing for name in set(texts[file].ids))
    trusted = []
    for file, text in enumerate(texts):
        n_kept = len(text) if file in sharing else 0
        if n_kept and ids_ascend(text):
            # After the last shared ID may come retries, which were given new ones.
            while n_kept and n_files[text.ids[n_kept - 1]] < 2:
                n_kept -= 1
        trusted.append(replace(text, ids=text.ids[:n_kept] + [""] * (len(text) - n_kept)))
    return trusted


def differ_in_copies(texts: Sequence[Sentences]) -> bool:
    """Whether files with equal text give a repeated sentence different IDs at one place.

    If so, each has dropped another copy. Only files that share their IDs count.
    """
    sharing = [texts[file] for file in _files_sharing_ids(texts, by_typicality(texts))]
    repeated = Census(sharing).repeated
    name_at: dict[int, str] = {}
    for text in sharing:
        for sentence, start, name in zip(text, text.edges, text.ids, strict=False):
            if name and name_at.setdefault(start, name) != name and sentence in repeated:
                return True
    return False


def _files_sharing_ids(texts: Sequence[Sentences], ranking: Sequence[int]) -> list[int]:
    """Return the largest group of files that give the same sentence the same ID.

    Parsers that each count their own sentences share no IDs, even where the numbers agree.
    """
    left = [file for file in ranking if any(texts[file].ids)]
    counters = {file for file in left if _is_counter(texts[file].ids)}
    largest: list[int] = []
    while founders := [file for file in left if file not in counters]:
        group = founders[:1]
        left.remove(group[0])
        for member in group:  # It grows, so files without common sentences can join.
            for file in list(left):
                if _name_alike(texts[member], texts[file], bool({member, file} & counters)):
                    group.append(file)
                    left.remove(file)
        if len(group) > max(len(largest), 1):
            largest = group
    return largest


def _is_counter(ids: Sequence[str]) -> bool:
    """Whether the IDs end in consecutive numbers, as a parser writes them whatever it drops."""
    if not (found := _LAST_NUMBER.search(ids[0])):
        return False
    prefix, width = ids[0][: found.start()], len(found[0])
    return all(name == prefix + str(n).zfill(width) for n, name in enumerate(ids, int(found[0])))


def _name_alike(a: Sentences, b: Sentences, may_slip: bool) -> bool:
    """Whether nearly all the IDs that two files both use start the same text in each.

    A counter `may_slip`, and then stays wrong, so the last telling ID must agree too.
    """
    in_a, in_b = Counter(a), Counter(b)
    n_same = n_different = n_respelt = 0
    is_in_step = False
    for name, sentence in a.by_id.items():
        if name not in b.by_id:
            continue
        x, y = a[sentence], b[b.by_id[name]]
        if x.startswith(y) or y.startswith(x) or letters_of(x) == letters_of(y):
            # A repeated sentence would agree under other IDs too.
            is_telling = in_a[x] == in_b[y] == 1
            n_same += is_telling
            is_in_step = is_in_step or is_telling or not n_different
        elif x in in_b or y in in_a:
            n_different, is_in_step = n_different + 1, False
        else:
            n_respelt += 1
    is_mostly_same = n_same >= max(_TRUSTED_ID_SHARE * (n_same + n_different), n_respelt)
    return is_mostly_same and (is_in_step or (n_same > 0 and not may_slip))
