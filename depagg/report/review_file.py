"""The doubtful sentences as CoNLL-U, to be corrected in an editor and given back."""

from collections import Counter
from collections.abc import Iterator, Sequence

from depagg.conll.parse import ID, MISC
from depagg.review.sentences import ReviewSentence, ReviewWord, words_to_check


def review_file(sentences: Sequence[ReviewSentence]) -> bytes:
    """Those with a word worth checking, in the page's order, and with such words marked in MISC."""
    asked = {sentence.number: sentence for sentence, _ in words_to_check(sentences)}
    names = {number: sentence.sent_id or str(number) for number, sentence in asked.items()}
    uses = Counter(names.values())
    lines: list[str] = []
    for number, name in names.items():
        # Each shard may count its sentences from 1, but a valid file has no ID twice.
        lines += _lines(asked[number], name if uses[name] == 1 else f"{name}@{number}")
    return "".join(f"{line}\n" for line in lines).encode()


def rows_of(sentence: ReviewSentence) -> list[list[str]]:
    """The ten cells of each word and multiword token. Empty nodes are no part of the tree."""
    rows = [line.split("\t") for line in sentence.conllu.split("\n") if line[:1].isdecimal()]
    if not rows:
        rows = [
            [str(word_id), word.form, "_", word.upos, "_", "_", "_", "_", "_", "_"]
            for word_id, word in enumerate(sentence.words, 1)
        ]
    return [row for row in rows if "." not in row[ID]]


def _lines(sentence: ReviewSentence, sent_id: str) -> Iterator[str]:
    # Other comments, such as `newdoc`, would be false of sentences out of their order.
    yield f"# sent_id = {sent_id}"
    yield f"# sentence_number = {sentence.number}"
    yield f"# text = {sentence.text}"
    for row in rows_of(sentence):
        if row[ID].isdecimal() and (word := sentence.words[int(row[ID]) - 1]).priority:
            entries = [] if row[MISC] == "_" else [row[MISC]]
            row[MISC] = "|".join([*entries, *_doubts(word)])
        yield "\t".join(row)
    yield ""


def _doubts(word: ReviewWord) -> Iterator[str]:
    yield f"Doubt={1 - word.confidence:.2f}"
    rivals = [
        f"{arc.head}:{arc.deprel.replace('|', '/')}:{arc.probability:.2f}"
        for arc in word.candidates
        if (arc.head, arc.deprel) != (word.head, word.deprel)
    ]
    if rivals:
        yield f"Rivals={','.join(rivals)}"
