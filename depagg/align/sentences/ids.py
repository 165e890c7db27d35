"""Decide whose sentence IDs name the text's sentences, and so tell its repeated sentences apart."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from depagg.align.sentences.sequence import Sentences, letters_of

TRUSTED_ID_SHARE = 0.9
_LAST_NUMBER = re.compile(r"[0-9]{1,18}$")


class SharedIds:
    """The `files` that give the same sentence the same ID, and what their IDs show.

    Parsers that each count their own sentences share no IDs, even where the numbers agree.
    """

    def __init__(self, texts: Sequence[Sentences], ranking: Sequence[int]) -> None:
        self._texts = texts
        self.files: list[int] = []
        named = [file for file in ranking if any(texts[file].ids)]
        counters = {file for file in named if _is_counter(texts[file].ids)}

        def agree(a: int, b: int) -> bool:
            return _name_alike(texts[a], texts[b], may_slip=a in counters or b in counters)

        while group := [file for file in named if file not in counters][:1]:
            named.remove(group[0])
            for member in group:  # It grows, so files without common sentences can join.
                group += [file for file in named if agree(member, file)]
                named = [file for file in named if file not in group]
            if len(group) > max(len(self.files), 1):
                self.files = sorted(group, key=ranking.index)

    @cached_property
    def repeated(self) -> Counter[str]:
        """The sentences that some file has more than once, with the number of such files."""
        return Counter(s for text in self._texts for s, at in text.starts.items() if len(at) > 1)

    @cached_property
    def _holders(self) -> Counter[str]:
        return Counter(name for text in self._texts for name in text.by_id)

    def is_known(self, name: str) -> bool:
        """Whether more than one file has this ID."""
        return self._holders[name] > 1

    def are_distinct(self, name: str, other: str, text: str) -> bool:
        """Whether two IDs of sentences that start with `text` name two sentences, not one twice."""
        if not (name and other) or name == other:
            return False
        # A file that splits the sentence `7` may call its first part `7-1`.
        shorter, longer = sorted((name, other), key=len)
        is_part = longer.startswith(shorter) and not longer[len(shorter)].isdigit()
        if text in self.repeated and not is_part:
            return True
        is_known = self.is_known(name) and self.is_known(other)
        return is_known or any(name in text.by_id and other in text.by_id for text in self._texts)


def differ_in_copies(texts: Sequence[Sentences]) -> bool:
    """Whether files with equal text give a repeated sentence different IDs at one place.

    If so, each has dropped another copy. Only files that share a scheme of IDs count.
    """
    named = [text for text in texts if any(text.ids)]
    if all(text.ids == named[0].ids for text in named) or all(_is_counter(t.ids) for t in named):
        return False
    name_at: dict[int, str] = {}
    clashes = {
        text[sentence]
        for text in named
        for sentence, (start, name) in enumerate(zip(text.edges, text.ids, strict=False))
        if name and name_at.setdefault(start, name) != name
    }
    if not clashes:
        return False
    ids = SharedIds(named, range(len(named)))
    if len(ids.files) < len(named):
        return differ_in_copies([named[file] for file in ids.files])
    return not clashes.isdisjoint(ids.repeated)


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
    n_same = n_different = n_unclear = 0
    is_in_step = False
    for name, sentence in a.by_id.items():
        if name not in b.by_id:
            continue
        x, y = a[sentence], b[b.by_id[name]]
        if x.startswith(y) or y.startswith(x) or letters_of(x) == letters_of(y):
            is_unique = len(a.starts[x]) == len(b.starts[y]) == 1
            # A repeated sentence would agree under other IDs too.
            n_same, is_in_step = n_same + is_unique, is_in_step or is_unique or not n_different
        elif x in b.starts or y in a.starts:
            n_different, is_in_step = n_different + 1, False
            if n_different > (1 - TRUSTED_ID_SHARE) * len(a):
                return False
        else:
            n_unclear += 1  # It may be respelt.
    is_mostly_same = n_same >= max(TRUSTED_ID_SHARE * (n_same + n_different), n_unclear)
    return is_mostly_same and (is_in_step or (n_same > 0 and not may_slip))
