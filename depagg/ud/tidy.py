"""Write cells and comments as CoNLL-U wants them, without changing what they say."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise
from urllib.parse import quote

import numpy as np

from depagg.arrays import Bools
from depagg.conll.column import (
    BLANK,
    COLUMN_NAMES,
    DEPREL,
    FEATS,
    FORM,
    LEMMA,
    MISC,
    UPOS,
    XPOS,
    Column,
)
from depagg.conll.comments import STANDARD_KEYS, comment_key, comment_value
from depagg.conll.spacing import NO_SPACE, is_unspaced, no_space_in
from depagg.conll.table import Table
from depagg.ud.labels import base_relation

# What version 1 of UD called otherwise.
_RENAMED = {
    "auxpass": "aux:pass",
    "csubjpass": "csubj:pass",
    "dobj": "obj",
    "foreign": "flat:foreign",
    "mwe": "fixed",
    "name": "flat",
    "neg": "advmod",
    "nsubjpass": "nsubj:pass",
}
_SUBTYPE = re.compile("[a-z]+")
_FEATURE = re.compile(r"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?")
_VALUE = re.compile("[A-Z0-9][A-Za-z0-9]*")
_SINGLE_KEYS = ("SpaceAfter", "Lang", "Translit", "LTranslit", "Gloss", "LId", "LDeriv", "Ref")
_SPACES = re.compile(r"\s{2,}")
_LOST = "\ufffd"

_ID_LINE, _TEXT_LINE = "# sent_id = ", "# text = "
_PARALLEL_ID = re.compile(
    r"#\s*parallel_id\s*=\s*[a-z]+/[-0-9a-z]+(/(?=.)(alt[1-9][0-9]*)?(part[1-9][0-9]*)?)?"
)
_RESERVED = re.compile(r"#\s*(?=sent_id|parallel_id)")
_WRITTEN_ID = re.compile(b"^%s(.*)" % _ID_LINE.encode(), re.MULTILINE)
# What a parser's counter writes, or the merge makes of it; it starts again in every shard.
COUNTED_ID = re.compile(rb"(s|part)?[0-9]+(-[0-9]+b*)?")


@dataclass(frozen=True)
class GivenCells:
    """The cells that a person has fixed, each marked among N words."""

    head: Bools
    label: Bools
    columns: Mapping[int, Bools]  # LEMMA to FEATS


def with_valid_cells(table: Table, given: GivenCells) -> Table:
    """Respell every column. Given labels and tags stay, and given features are only sorted."""
    old = table.columns
    columns = {
        FORM: _respelt(old[FORM], plain_text),
        LEMMA: _respelt(old[LEMMA], plain_text),
        UPOS: _respelt(old[UPOS], modern_tag, ~given.columns[UPOS]),
        XPOS: _respelt(old[XPOS], lambda tag: plain_text("_".join(tag.split()))),
        FEATS: _respelt(old[FEATS], valid_features, ~given.columns[FEATS]),
        DEPREL: _respelt(old[DEPREL], modern_label, ~given.label),
        MISC: _respelt(old[MISC], _valid_misc),
    }
    columns[FEATS] = _respelt(columns[FEATS], _sorted_features, given.columns[FEATS])
    ranges = {
        FORM: _respelt(table.range_column(FORM), lambda form: plain_text("".join(form.split()))),
        MISC: _respelt(table.range_column(MISC), _valid_misc),
    }
    return replace(table.with_columns(columns), range_columns={**table.range_columns, **ranges})


def _respelt(column: Column, respell: Callable[[str], str], where: Bools | None = None) -> Column:
    """Return the column with `respell` applied to the marked cells, or to all."""
    cells = slice(None) if where is None else where
    old, which = column[cells].distinct()
    new = [respell(string) for string in old]
    return column if new == old else column.replaced(cells, Column.of(new)[which])


@lru_cache(maxsize=1 << 15)
def plain_text(text: str) -> str:
    """Return text in Unicode's composed form, with single spaces, and none at either end."""
    return _SPACES.sub(" ", unicodedata.normalize("NFC", text).strip())


def composed(table: Table) -> Table:
    """Return a table with all its text in Unicode's composed form."""
    compose = partial(unicodedata.normalize, "NFC")
    return replace(
        table.with_columns({at: column.map(compose) for at, column in table.columns.items()}),
        range_columns={at: column.map(compose) for at, column in table.range_columns.items()},
        comments=table.comments.map(compose),
    )


def modern_label(label: str) -> str:
    """Return a label in lower case, by its name in version 2, with at most one subtype."""
    relation, (_, colon, subtypes) = base_relation(label), label.lower().partition(":")
    renamed = _RENAMED.get(relation, relation) + colon + subtypes  # A new name may have a subtype.
    relation, *subtype = renamed.split(":")[:2]
    return ":".join([relation, *filter(_SUBTYPE.fullmatch, subtype)])


def modern_tag(tag: str) -> str:
    return "CCONJ" if tag.upper() == "CONJ" else tag.upper()


@lru_cache(maxsize=1 << 13)
def valid_features(feats: str) -> str:
    """Return features sorted, capitalised, each once, and without those that UD cannot write."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    for name, value in _feature_values(feats):
        if _FEATURE.fullmatch(name) and _VALUE.fullmatch(value):
            values[name].add(value)
    features = [
        f"{name}={','.join(sorted(own, key=lambda value: (value.lower(), value)))}"
        for name, own in values.items()
    ]
    return _sorted_features("|".join(features)) or BLANK


@lru_cache(maxsize=1 << 13)
def loses_features(feats: str) -> bool:
    """Return whether `valid_features` leaves anything out."""
    return not set(_feature_values(feats)) <= set(_feature_values(valid_features(feats)))


def _feature_values(feats: str) -> list[tuple[str, str]]:
    """Return each feature's name with each of its values, both capitalised."""
    features = [feature.partition("=") for feature in feats.split("|") if feature.strip(" _")]
    return [
        (_capitalised(name), _capitalised(value))
        for name, _, values in features
        for value in values.split(",")
    ]


def _capitalised(text: str) -> str:
    return text.strip()[:1].upper() + text.strip()[1:]


def _sorted_features(feats: str) -> str:
    return "|".join(sorted(feats.split("|"), key=str.lower))


def with_feature(feats: str, name: str, value: str) -> str:
    """Return the features with this value for one of them."""
    others = [x for x in feats.split("|") if x.partition("=")[0] not in (name, BLANK, "")]
    return _sorted_features("|".join([*others, f"{name}={value}"]))


def _valid_misc(misc: str) -> str:
    """Return MISC as `plain_text`, with NoSpaceAfter=Yes rewritten as SpaceAfter=No.

    Any other SpaceAfter is dropped, and so is a second value for a key that takes one.
    """
    entries, keys = [], set()
    for entry in plain_text(misc).replace("NoSpaceAfter=Yes", NO_SPACE).split("|"):
        key = entry.partition("=")[0]
        is_second_value = key in _SINGLE_KEYS and key in keys
        is_other_spacing = key == "SpaceAfter" and entry != NO_SPACE
        if not (is_second_value or is_other_spacing):
            entries.append(entry)
            keys.add(key)
    return "|".join(entries) or BLANK


def replacement_characters(table: Table) -> list[tuple[int, str]]:
    """Find U+FFFD, which stands for text that was lost in decoding, and cannot be mended here.

    Returns a word for each line that has it, and where it is. `# text` only repeats the tokens.
    """

    def having_it(column: Column) -> list[int]:
        if _LOST.encode() not in column.vocabulary.spans.buffer.tobytes():
            return []  # as nearly always, and found without decoding every string
        return [at for at, cell in enumerate(column.strings()) if _LOST in cell]

    found: dict[int, str] = {}
    for column in FORM, LEMMA, UPOS, XPOS, FEATS, DEPREL, MISC:
        for word in having_it(table.columns[column]):
            found.setdefault(word, f"in its {COLUMN_NAMES[column]}")
        for at in having_it(table.range_column(column)):
            found.setdefault(table.tokens.item(table.multiword[at]), "in its multiword token")
    for at in having_it(table.comments):
        if not table.comments[at].startswith(_TEXT_LINE):
            found.setdefault(table.sentences.item(table.comment_sentence[at]), "in a comment above")
    return sorted(found.items())


def with_valid_comments(table: Table, ends_paragraph: bool) -> Table:
    """Give each sentence one `# sent_id`, and one `# text` that agrees with its tokens' spacing.

    A missing ID is left empty, for `SentenceIds`, which sees all the blocks. `ends_paragraph` says
    that the next block opens a paragraph. A paragraph's last token loses its SpaceAfter=No.
    """
    written: list[list[str]] = [[] for _ in range(table.n_sentences)]
    for sentence, line in zip(table.comment_sentence, table.comments.strings(), strict=True):
        written[sentence].append(line)
    forms = table.token_forms.strings()
    had_no_space = is_unspaced(table.token_column(MISC))
    no_space = had_no_space.tolist()

    lines, line_sentence = [], []
    for sentence, (first, stop) in enumerate(pairwise(table.sentence_tokens.tolist())):
        keys, comments = _valid_comments(written[sentence])
        text = comments[keys.index("text")].removeprefix(_TEXT_LINE)
        text, no_space[first:stop] = _agreed_text(text, forms[first:stop], no_space[first:stop])
        comments[keys.index("text")] = _TEXT_LINE + text
        if sentence and ("newdoc" in keys or "newpar" in keys):
            no_space[first - 1] = False
        lines += comments
        line_sentence += [sentence] * len(comments)
    if ends_paragraph and no_space:
        no_space[-1] = False
    table = _with_spacing(table, had_no_space, np.array(no_space, dtype=bool))
    return replace(table, comments=Column.of(lines), comment_sentence=np.array(line_sentence, int))


def _valid_comments(written: Sequence[str]) -> tuple[list[str | None], list[str]]:
    """Return the keys and the lines of a sentence's comments, with an ID and a text among them.

    UD's own comments are well-formed, and a second one of a kind goes under another key.
    """
    keys: list[str | None] = []
    lines, seen = [], set()
    for key, line in map(_valid_comment, written):
        is_repeat = key is not None and key in seen
        keys.append(None if is_repeat else key)
        lines.append(_under_another_key(line) if is_repeat else line)
        seen.add(key)
    if "sent_id" not in keys:
        place = keys.index("text") if "text" in keys else len(keys)
        keys.insert(place, "sent_id")
        lines.insert(place, _ID_LINE)
    if "text" not in keys:
        place = keys.index("sent_id") + 1
        keys.insert(place, "text")
        lines.insert(place, _TEXT_LINE)
    return keys, lines


def _valid_comment(line: str) -> tuple[str | None, str]:
    """Return a comment's key, if it is one of UD's own, and the line as UD writes it."""
    line = unicodedata.normalize("NFC", line)
    key, value = comment_key(line), comment_value(line)
    if key not in STANDARD_KEYS:
        if _PARALLEL_ID.fullmatch(line):
            return "parallel_id", line
        return None, _under_another_key(line) if _RESERVED.match(line) else line
    if key == "sent_id":
        line = _ID_LINE + _valid_id(value)
    elif key == "text":
        line = _TEXT_LINE + value.strip()
    return key, line


def _under_another_key(line: str) -> str:
    return "# original_" + line.lstrip("#").lstrip()


def _valid_id(written: str) -> str:
    """Return an ID without whitespace, and without the slash that UD keeps for parallel texts."""
    return "_".join(written.split()).replace("/", "-")


def _agreed_text(text: str, forms: list[str], no_space: list[bool]) -> tuple[str, list[bool]]:
    """Return a sentence's text, and which tokens have no space after them.

    A text that spells the tokens stays, and gives their spacing. Any other is written anew.
    """
    spaced = [form if glued else form + " " for form, glued in zip(forms, no_space, strict=True)]
    spelt = "".join(spaced).removesuffix(" ")
    if text != spelt and "".join(text.split()) == "".join(spelt.split()):
        glued = no_space_in(text, forms)
        if glued is not None:
            return text, glued[:-1] + no_space[-1:]  # The text cannot tell what follows its end.
    return spelt, no_space


def _with_spacing(table: Table, had_no_space: Bools, no_space: Bools) -> Table:
    """Return the table with SpaceAfter=No on these tokens, and on no others."""

    def without_entry(misc: str) -> str:
        return "|".join(entry for entry in misc.split("|") if entry != NO_SPACE)

    def with_entry(misc: str) -> str:
        return NO_SPACE if misc == BLANK else f"{misc}|{NO_SPACE}"

    misc = _respelt(table.token_column(MISC), without_entry, had_no_space & ~no_space)
    misc = _respelt(misc, with_entry, no_space & ~had_no_space)
    is_word = np.diff(table.tokens) == 1
    of_words = table.columns[MISC].replaced(table.tokens[:-1][is_word], misc[is_word])
    ranges = {**table.range_columns, MISC: misc[~is_word]}
    return replace(table.with_columns({MISC: of_words}), range_columns=ranges)


class SentenceIds:
    """Gives every sentence an ID of its own, from one file's blocks in order.

    A shard's name goes before the IDs that are numbers, so that no two shards share one. The
    IDs in `own` are a person's, and stay as they are.
    """

    def __init__(self, shard: str | None = None, own: Collection[str] = ()) -> None:
        self._own = {name.encode() for name in own}
        name = re.sub(r"[\s/%:]", lambda x: quote(x[0], ""), (shard or "").removesuffix(".conllu"))
        self._prefix = f"{name}:".encode(errors="backslashreplace") if name else b""
        self._uses: dict[bytes, int] = {}

    def filled(self, sentences: bytes) -> tuple[bytes, Column]:
        """Return the sentences and their IDs, where the second `7` has become `7.2`.

        An empty ID becomes the sentence's number.
        """
        ids = []

        def unique_line(line: re.Match[bytes]) -> bytes:
            ids.append(self._unique(line[1]).decode())
            return (_ID_LINE + ids[-1]).encode()

        return _WRITTEN_ID.sub(unique_line, sentences), Column.of(ids)

    def _unique(self, written: bytes) -> bytes:
        """Return an unused ID, and record it. `_uses` thus has one entry for each sentence."""
        wanted = written or b"%d" % (len(self._uses) + 1)
        if written not in self._own:
            wanted = self._prefix + wanted if COUNTED_ID.fullmatch(wanted) else wanted
            wanted += b"-1" if wanted in self._own else b""
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = b"%s.%d" % (wanted, self._uses[wanted])
        self._uses[name] = 1
        return name
