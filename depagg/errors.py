"""The one exception that depagg raises, and safe quoting of users' text in messages."""

import unicodedata
from collections.abc import Sequence

_UNSAFE_CATEGORIES = frozenset({"Cc", "Cs", "Zl", "Zp"})
_BIDI_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


class DepaggError(Exception):
    """Bad input or options: says where, what, and the way out."""

    def __init__(
        self, cause: str, hint: str | None = None, file: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(cause, hint, file, line)
        self.cause = cause
        self.hint = hint
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        message = f"{printable(place)}: {self.cause}" if place else self.cause
        return f"{message}\n  {self.hint}" if self.hint else message


def printable(text: str) -> str:
    """Spell out the characters that would steer a terminal."""
    return "".join(
        char.encode("unicode_escape").decode()
        if char in _BIDI_CONTROLS or unicodedata.category(char) in _UNSAFE_CATEGORIES
        else char
        for char in text
    )


def quote(text: str | bytes, limit: int = 60) -> str:
    """Quote a short piece of a user's text for a message."""
    if isinstance(text, bytes):
        text = text[: 4 * limit + 4].decode(errors="replace")
    return f"'{printable(text[:limit])}{'…' if len(text) > limit else ''}'"


def count(number: int, noun: str) -> str:
    """`3 words`, `1 word`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(things: Sequence[str]) -> str:
    """Return a list for a message, cut short after five things."""
    return ", ".join(things[:5]) + (", …" if things[5:] else "")
