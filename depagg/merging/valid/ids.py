"""Give every sentence an ID of its own, across all blocks and shards."""

import re
from operator import add
from urllib.parse import quote

from depagg.conll.spans import Spans

ID_LINE = "# sent_id = "
_WRITTEN = re.compile(b"^%s(.*)" % ID_LINE.encode(), re.MULTILINE)
# What a parser's counter writes, or the merge makes of it; it starts again in every shard.
_COUNTED = re.compile(rb"(s|part)?[0-9]+(-[0-9]+b*)?")


def valid_id(written: str) -> str:
    """Without whitespace, and with at most the one slash that parallel treebanks use."""
    name = "_".join(written.split())
    return name.replace("/", "-") if name.count("/") > 1 else name


class SentenceIds:
    """Takes one file's blocks in order. A shard's name goes before the IDs that are numbers."""

    def __init__(self, shard: str | None = None) -> None:
        name = re.sub(r"[\s/%:]", lambda x: quote(x[0], ""), (shard or "").removesuffix(".conllu"))
        self._prefix = f"{name}:".encode(errors="backslashreplace") if name else b""
        self._uses: dict[bytes, int] = {}

    def filled(self, sentences: bytes) -> tuple[bytes, Spans]:
        """Return the sentences and their IDs, where the second `7` has become `7.2`.

        An empty ID becomes the sentence's number.
        """
        parts = _WRITTEN.split(sentences)
        parts[1::2] = map(self._unique, parts[1::2])
        return ID_LINE.encode().join([parts[0], *map(add, parts[1::2], parts[2::2])]), Spans.of(
            parts[1::2]
        )

    def _unique(self, written: bytes) -> bytes:
        wanted = written or b"%d" % (len(self._uses) + 1)
        name = wanted = self._prefix + wanted if _COUNTED.fullmatch(wanted) else wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = b"%s.%d" % (wanted, self._uses[wanted])
        self._uses[name] = 1
        return name
