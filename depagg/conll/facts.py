"""What is true of a file as a whole, and so must not be asked of one block of it."""

from dataclasses import dataclass

from depagg.conll.sent_ids import IdSample

LabelCounts = tuple[tuple[str, int], ...]

# An opening this long shows a file's scheme and its habits of spelling.
COUNTED_LABELS = 20_000
KEPT_SENT_IDS = 200
# Past this, MISC holds free text rather than keys.
MAX_MISC_KEYS = 1000


@dataclass(frozen=True)
class Facts:
    parsed: bool = False  # some word has a HEAD
    filled: frozenset[int] = frozenset()  # of LEMMA, UPOS, XPOS, FEATS and MISC
    misc_keys: frozenset[str] = frozenset()
    comment_keys: frozenset[str] = frozenset()  # of newdoc, newpar, sent_id and text
    # The opening's labels as written, with their counts. If only a later label has a subtype,
    # or in gold a capital, the first such label is here too.
    labels: LabelCounts = ()
    first_sent_ids: tuple[bytes, ...] = ()  # their comment lines
    sent_id_sample: IdSample = ()
    # Some HEAD is no mere stand-in, as 0 throughout is, or the word before with no DEPREL.
    has_trees: bool = False
    # In the opening: the words beyond one for each sentence, and those that head themselves.
    n_dependents: int = 0
    n_own_heads: int = 0
    is_surveyed: bool = False  # false for text that was made in memory, and is one piece

    @property
    def n_labels(self) -> int:
        return sum(times for _, times in self.labels)

    @property
    def uses_subtypes(self) -> bool:
        return any(has_subtype(label) for label, _ in self.labels)


def has_subtype(label: str) -> bool:
    return ":" in label[1:]


def has_capital(label: str) -> bool:
    """Whether a label has a capital before its subtype."""
    relation = label.partition(":")[0]
    return relation != relation.lower()
