"""Find the sentence of a treebank that each checked sentence is a version of."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from depagg.align.text import normal_form
from depagg.annotations.read import checked_sentences
from depagg.annotations.search import Finder
from depagg.annotations.sentences import CheckedSentence
from depagg.annotations.slips import Conventions
from depagg.annotations.text import searched_text, searched_words
from depagg.conll.parse import DEPS, Parse
from depagg.conll.read import read_piece
from depagg.corpus.blocks import Corpus
from depagg.corpus.sources import Source
from depagg.errors import DepaggError, quote

_NAMED = 5


@dataclass(frozen=True, eq=False)
class Original:
    number: int  # from 1
    sentence: CheckedSentence
    has_deps: bool


class Originals:
    """The treebank's sentences that have the text or the words of a checked one."""

    def __init__(self, treebank: Source, checked: Sequence[CheckedSentence]) -> None:
        self._file = treebank.file
        self.conventions = Conventions()
        # By text, ID and number, where None stands for any.
        self._index: defaultdict[tuple[str, str | None, int | None], list[Original]]
        self._index, done = defaultdict(list), 0
        finder = Finder(chars for each in checked for chars in (each.chars, each.word_chars))
        for parse in blocks_as_written(treebank):
            self.conventions |= Conventions.of_file(parse)
            filled = set(parse.word_sentence[~parse.columns[DEPS].blank].tolist())
            texts = searched_text(parse), searched_words(parse)
            found = sorted({at for text in texts for at in finder.whole_sentences(text)})
            for at, sentence in zip(found, checked_sentences(parse, np.array(found)), strict=True):
                original = Original(done + at + 1, sentence, at in filled)
                spellings = {sentence.chars, sentence.word_chars}
                for key in product(spellings, {None, sentence.sent_id}, {None, original.number}):
                    self._index[key].append(original)
            done += parse.n_sentences

    def the_one_meant(self, wanted: CheckedSentence) -> Original:
        """Return the sentence with these words; of several, that with the ID or the number."""

        def refusal(cause: str, hint: str) -> DepaggError:
            cause = f"the sentence {wanted.excerpt} {cause} {quote(self._file)}"
            return DepaggError(cause, hint, wanted.file, wanted.line)

        spellings = wanted.word_chars, wanted.chars
        keys = product(spellings, (wanted.sent_id or None, None), (wanted.number, None))
        found = next(filter(None, map(self._index.get, keys)), None)
        if not found:
            raise refusal("is not in", "Check that the corrections were made for this treebank.")
        forms = _forms(wanted)
        found = [each for each in found if _forms(each.sentence) == forms]
        found = [each for each in found if each.sentence.chars == wanted.chars] or found
        if not found:
            hint = "Only arcs and tags can be applied; change words in the treebank itself."
            raise refusal("has other words in", hint)
        if len(found) > 1:
            numbers = first_few([str(each.number) for each in found])
            hint = f"Give it its `# sent_id`, or `# sentence_number = N` with one of {numbers}."
            raise refusal(f"is {len(found)} times in", hint)
        return found[0]


def blocks_as_written(source: Source) -> Iterator[Parse]:
    """Yield the blocks with their arcs as written, even where an editor left HEAD 0 throughout."""
    return (read_piece(block.pieces[0]) for block in Corpus([source]))


def first_few(things: Sequence[str]) -> str:
    return ", ".join(things[:_NAMED]) + (", …" if things[_NAMED:] else "")


def _forms(sentence: CheckedSentence) -> list[str]:
    return [normal_form(word.form) for word in sentence.words]
