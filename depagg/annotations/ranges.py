"""Give annotated sentences back the multiword tokens whose range lines an editor dropped."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from depagg.align.text import Text
from depagg.annotations.search import BlockText, Finder, Place
from depagg.annotations.sentences import CheckedSentence, Token
from depagg.annotations.text import Multiword, searched_form

# A sentence's multiword tokens, by where each starts in its `word_chars`.
_Multiwords = dict[int, Multiword]


class RangeSearch:
    """Looks for sentences by their words, and notes the text's multiword tokens there."""

    def __init__(self, sentences: Iterable[CheckedSentence]) -> None:
        self._finder = Finder(sentence.word_chars for sentence in sentences)
        # By `word_chars`, and then by the ID of the text's sentence.
        self._found: defaultdict[str, dict[str | None, _Multiwords]] = defaultdict(dict)

    def add(self, block: BlockText) -> None:
        if not block.multiwords:
            return
        tokens = block.text.tokens(0, block.text.n_tokens)
        for at, multiword in block.multiwords.items():
            tokens[at] = "".join(multiword.words)
        text = Text.of_tokens(tokens, block.text.opens_sentence)
        edges, sentence = text.edges, text.opens_sentence.cumsum() - 1
        for start, chars in self._finder.occurrences(text.chars):
            first, stop = bisect_left(edges, start), bisect_left(edges, start + len(chars))
            if (edges[first], edges[stop]) != (start, start + len(chars)):
                continue
            inside = filter(block.multiwords.__contains__, range(first, stop))
            if own := {edges[at] - start: block.multiwords[at] for at in inside}:
                self._found[chars].setdefault(block.sent_ids[sentence[first]], own)

    def restored(
        self, file: Sequence[CheckedSentence], places: Mapping[str, list[Place]]
    ) -> list[CheckedSentence]:
        """Return a file's sentences with the ranges that they seem to have lost."""
        has_ranges = any(token.size > 1 for sentence in file for token in sentence.tokens)
        return [self._restored(each, places[each.chars], has_ranges) for each in file]

    def _restored(
        self, sentence: CheckedSentence, places: Sequence[Place], file_has_ranges: bool
    ) -> CheckedSentence:
        if not (found := self._found.get(sentence.word_chars)):
            return sentence
        multiwords = found.get(sentence.sent_id) or next(iter(found.values()))
        whole = _with_ranges(sentence, multiwords, keep_glued=bool(places))
        if not places:
            return whole
        if whole.chars == sentence.chars:
            # `did` and `n't` are found either way, and may have been parted on purpose.
            return sentence if file_has_ranges else whole
        is_named = any(place.sent_id == sentence.sent_id for place in places)
        return whole if sentence.sent_id in found and not is_named else sentence


def _with_ranges(
    sentence: CheckedSentence, multiwords: _Multiwords, keep_glued: bool
) -> CheckedSentence:
    """Join each run of plain tokens that are the words of one of `multiwords`.

    With `keep_glued`, SpaceAfter=No inside a run shows that it is meant as several tokens.
    """
    words = [searched_form(word.form) for word in sentence.words]
    starts = list(accumulate(map(len, words), initial=0))
    tokens, at, word = [], 0, 0
    while at < len(sentence.tokens):
        token, n_tokens = sentence.tokens[at], 1
        if multiword := multiwords.get(starts[word]):
            size = len(multiword.words)
            run = sentence.tokens[at : at + size]
            is_plain = all(each.size == 1 for each in run)
            is_meant = keep_glued and any(each.is_glued for each in run[:-1])
            if is_plain and not is_meant and tuple(words[word : word + size]) == multiword.words:
                token, n_tokens = Token(multiword.form, size), size
        tokens.append(token)
        at, word = at + n_tokens, word + token.size
    return replace(sentence, tokens=tuple(tokens))
