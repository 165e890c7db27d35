"""Find where versions of a sentence disagree in more than arcs and tags.

These *extras* are its comments, spelling, MISC, DEPS, empty nodes and extra columns. Only one
version's can be written (see `layering.py`), so they clash as answers do.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from depagg.annotation.clashes import Clashes, Said
from depagg.annotation.marks import unmarked_entries
from depagg.annotation.own import OPENING_KEYS, is_copied_id
from depagg.annotation.versions import Version
from depagg.conll.column import BLANK, DEPS, FORM, ID, MISC
from depagg.conll.comments import comment_key, comment_value
from depagg.errors import quote

# Review files, drafts and editors write these in their own ways, though no person changed them.
_MADE_COMMENTS = ("sent_id", "text", "timestamp", "user_id", "global.columns")


class _Key(NamedTuple):
    row: str  # its ID; "" for a comment
    name: str  # of a column, or the key of a comment or in MISC


_NEWDOC = _Key("", "newdoc")


def add_clashing_extras(strongest_first: Sequence[Version], clashes: Clashes) -> None:
    """Note each extra that has another value in a stronger version, or that one of them removes."""
    if len({version.own_text for version in strongest_first}) == 1:
        return
    extras = {version: extras_of(version) for version in strongest_first}
    keys = {key for own in extras.values() for key in own}
    # A document opens at another sentence in a file that was drafted after its text had changed.
    opened = {own.get(_NEWDOC) for own in extras.values()}
    if any(opened & x.file.documents for x in strongest_first if _NEWDOC not in extras[x]):
        keys -= {_Key("", name) for name in OPENING_KEYS}
    for key in sorted(keys):
        winner, *others = (x for x in strongest_first if key in extras[x] or _removes(x, key))
        won = extras[winner].get(key)
        for other in others:
            if (value := extras[other].get(key)) != won:
                clashes.add(_said(other, key, value), _said(winner, key, won))


def add_clashing_ids(strongest_first: Sequence[Version], merged_id: str, clashes: Clashes) -> None:
    """Note each `# sent_id` that a person chose, and that a stronger version chose otherwise."""
    chosen: dict[str, Said] = {}
    for version in strongest_first:
        comments = (line for line in version.own_text.split("\n") if line.startswith("#"))
        sent_id = next((comment_value(x) for x in comments if comment_key(x) == "sent_id"), "")
        if sent_id and not is_copied_id(sent_id, merged_id):
            chosen.setdefault(sent_id, _said(version, _Key("", "sent_id"), sent_id))
    said = list(chosen.values())
    for loser in said[1:]:
        clashes.add(loser, said[0])


def extras_of(version: Version) -> dict[_Key, str]:
    values: defaultdict[_Key, list[str]] = defaultdict(list)  # A key may be used twice.
    has_spelling = not version.is_download or version.sentence.unmended
    for line in unicodedata.normalize("NFC", version.own_text).strip().split("\n"):
        if line.startswith("#"):
            if comment_key(line) not in _MADE_COMMENTS:
                values[_Key("", comment_key(line))].append(comment_value(line))
            continue
        cells = line.split("\t")
        pairs = list(zip(version.file.written.extra, cells[MISC + 1 :], strict=False))
        pairs += [entry.partition("=")[::2] for entry in unmarked_entries(cells[MISC])]
        if has_spelling:
            pairs.append(("FORM", cells[FORM]))
        if cells[DEPS] != BLANK:
            pairs.append(("DEPS", cells[DEPS]))
        for name, value in pairs:
            values[_Key(cells[ID], name)].append(value)
    return {key: "|".join(sorted(own)) for key, own in values.items()}


def _removes(version: Version, key: _Key) -> bool:
    """Whether a version that lacks a key means to, since its file uses that key elsewhere."""
    if version.is_download or "." in key.row:  # Empty nodes go with the DEPS, which may be open.
        return False
    say = version.file.say
    return key.name in (say.misc_keys if key.row else say.comment_keys)


def _said(version: Version, key: _Key, value: str | None) -> Said:
    name = key.name if key.row else f"`# {key.name}`"
    what = f"no {name}" if value is None else f"the {name} {quote(value, len(value))}"
    if not key.row.isdecimal():
        return Said(version, None, f"{f'row {key.row}' if key.row else 'the sentence'} has {what}")
    at = int(key.row) - 1
    return Said(version, at, f"{quote(version.cells(FORM)[at])} has {what}")
