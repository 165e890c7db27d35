"""A parse's characters without whitespace: what files are aligned on."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from depagg.arrays import Bools, Ints, offsets
from depagg.conll.table import Table
from depagg.errors import quote

_BRACKETS = dict(zip(("lrb", "rrb", "lsb", "rsb", "lcb", "rcb"), "()[]{}", strict=True))
_ESCAPE = re.compile(r"-([lr][rsc]b)-|\\([/*])")
# Each double quote becomes two single ones, so that ``, '' and " agree however they are cut.
_LOOKALIKES = str.maketrans(
    dict.fromkeys('"“”„‟«»', "''") | dict.fromkeys("`‘’‚‛‹›ʼ′", "'") | dict.fromkeys("‐‒–—−", "-")
)
# Arabic, Persian and Urdu keyboards give other characters for one letter, digit or sign, and
# normalisers such as Hazm's and CAMeL's replace them.
_ARABIC_SCRIPT = str.maketrans(
    dict.fromkeys("\u064a\u0649\u06d2\u06cd\u06d0", "\u06cc")  # yeh, and alef maksura
    | dict.fromkeys("\u0643\u06aa", "\u06a9")  # kaf
    | dict.fromkeys("\u0629\u06be\u06c1\u06c3\u06d5", "\u0647")  # heh, and teh marbuta
    | {"\u0671": "\u0627"}  # alef wasla
    | {chr(zero + digit): str(digit) for zero in (0x660, 0x6F0) for digit in range(10)}
    | dict(zip("\u060c\u061b\u061f\u066a\u066b\u066c", ",;?%.,", strict=True))
)
_SAME_CHARACTERS = _LOOKALIKES | _ARABIC_SCRIPT
# What pipelines strip or add: accents, and the vowel marks of Hebrew and Arabic with the tatweel;
# `+` or `_` at the joint of a clitic; and `_` for a space.
_OPTIONAL = re.compile(
    r"[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]"
    r"|^\+(?=[^\W\d])|(?<=[^\W\d\s])\+$|_"
)


@dataclass(frozen=True)
class Text:
    """T tokens' characters, end to end."""

    chars: str
    bounds: Ints  # (T + 1,)
    opens_sentence: Bools  # (T + 1,)
    is_verbatim: bool = False  # the tokens are the forms, byte for byte

    @classmethod
    def of_tokens(cls, tokens: Sequence[str], opens_sentence: Bools) -> "Text":
        lengths = np.fromiter(map(len, tokens), np.int64, len(tokens))
        return cls("".join(tokens), offsets(lengths), opens_sentence)

    @property
    def n_tokens(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def edges(self) -> list[int]:
        """`bounds` as a list, for loops."""
        edges: list[int] = self.bounds.tolist()
        return edges

    def tokens(self, first: int, stop: int) -> list[str]:
        """Return the tokens `first:stop` as strings."""
        chars, edges = self.chars, self.edges
        return [chars[edges[token] : edges[token + 1]] for token in range(first, stop)]

    def part(self, first: int, stop: int) -> "Text":
        """Return the tokens `first:stop` as a text that starts and ends a sentence."""
        if (first, stop) == (0, self.n_tokens):
            return self
        opens = self.opens_sentence[first : stop + 1].copy()
        opens[[0, -1]] = True
        return Text(
            self.between(first, stop), self.bounds[first : stop + 1] - self.bounds[first], opens
        )

    def between(self, first: int, stop: int) -> str:
        """Return the characters of the tokens `first:stop`."""
        return self.chars[self.bounds[first] : self.bounds[stop]]


def literal_text(parse: Table) -> Text:
    """Return the forms as written, without spaces. Each byte counts as a character."""
    forms = parse.token_forms.spans()
    data, bounds = forms.joined(), offsets(forms.length)
    if has_spaces := b" " in data:
        spaces = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(" "))
        data, bounds = data.replace(b" ", b""), bounds - np.searchsorted(spaces, bounds)
    return Text(data.decode("latin-1"), bounds, parse.opens_sentence, not has_spaces)


def official_text(parse: Table) -> Text:
    """Return the forms as the official UD scorer compares them."""
    return _respelt(parse, _without_spaces)


def normal_text(parse: Table) -> Text:
    """Return the forms as `normal_form` spells them."""
    return _respelt(parse, normal_form)


def comparable_texts(parses: Sequence[Table]) -> list[Text]:
    """Return the literal texts if they are all equal, which is quick; else the normal ones."""
    first, first_forms = literal_text(parses[0]), parses[0].token_forms.hashes
    texts = [
        replace(first, opens_sentence=parse.opens_sentence)
        if np.array_equal(parse.token_forms.hashes, first_forms)
        else literal_text(parse)
        for parse in parses
    ]
    if len({text.chars for text in texts if text.chars}) <= 1:
        return texts
    return [normal_text(parse) for parse in parses]


def excerpt(parse: Table, token: int) -> str:
    """Return a few tokens from this one on, quoted for a message."""
    return quote(" ".join(parse.token_forms[token : token + 8].strings()))


@lru_cache(maxsize=1 << 15)
def normal_form(form: str, keeps_marks: bool = False) -> str:
    """Return a form without the differences that parsers introduce.

    It folds case, escapes, compatibility characters, quotes, dashes and the variants of Arabic
    script, and drops whitespace. Accents, vowel marks and clitic joints are dropped too, unless it
    `keeps_marks`.
    """
    plain = html.unescape(form) if ";" in form else form
    plain = _ESCAPE.sub(lambda escape: escape[2] or _BRACKETS[escape[1]], plain.casefold())
    plain = unicodedata.normalize("NFKD", plain).translate(_SAME_CHARACTERS)
    if not plain.isalnum() or "\u0640" in plain:
        plain = plain if keeps_marks else _OPTIONAL.sub("", plain) or plain
        plain = "".join(c for c in plain if not c.isspace() and unicodedata.category(c) != "Cf")
    return plain or "_"


def _without_spaces(form: str) -> str:
    if form.isalnum():
        return form
    return "".join(char for char in form if unicodedata.category(char) != "Zs") or "_"


def _respelt(parse: Table, respell: Callable[[str], str]) -> Text:
    """Return the text of a parse, with `respell` applied once to each distinct form."""
    forms, which = parse.token_forms.distinct()
    spellings = [respell(form) for form in forms]
    lengths = np.fromiter(map(len, spellings), np.int64, len(spellings))
    chars = "".join(np.array(spellings, dtype=object)[which].tolist())
    return Text(chars, offsets(lengths[which]), parse.opens_sentence)
