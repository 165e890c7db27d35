"""The doubtful sentences as CoNLL-U, to be corrected in an editor and given back."""

from collections.abc import Iterator, Sequence

from depagg.conll.parse import ID, MISC
from depagg.review import ReviewSentence, ReviewWord, words_to_check


def review_file(sentences: Sequence[ReviewSentence], limit: int | None = None) -> bytes:
    """Sentences in the order in which the page asks, with its `limit` words marked in MISC."""
    asked: dict[int, set[int]] = {}
    for sentence, word_id in words_to_check(sentences, limit):
        asked.setdefault(sentence.number, set()).add(word_id)
    by_number = {sentence.number: sentence for sentence in sentences}
    lines = (line for number, ids in asked.items() for line in _lines(by_number[number], ids))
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


def _lines(sentence: ReviewSentence, asked: set[int]) -> Iterator[str]:
    # Other comments, such as `newdoc`, would be false of sentences out of their order.
    yield f"# sent_id = {sentence.sent_id or sentence.number}"
    yield f"# sentence_number = {sentence.number}"
    yield f"# text = {sentence.text}"
    for row in rows_of(sentence):
        if row[ID].isdecimal() and int(row[ID]) in asked:
            entries = [] if row[MISC] == "_" else [row[MISC]]
            row[MISC] = "|".join([*entries, *_doubts(sentence.words[int(row[ID]) - 1])])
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
