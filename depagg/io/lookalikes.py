"""Tell from its folder and name whether an output is more likely one of the inputs."""

import os
import re
from collections.abc import Sequence

_PARTS = re.compile(r"[0-9]+|[A-Z]?[a-z]+|.", re.DOTALL)
_OUTPUT_WORDS = re.compile(
    r"merg|combin|ensembl|consensus|depagg|aggreg|silver|result|final|reject|kept|filter|corrected"
    r"|(?<![a-z])(?:agg|all|best|fixed|out|output|rest|voted?)(?![a-z])"
)


def is_named_as_output(path: str, inputs: Sequence[str]) -> bool:
    """Return whether a name or its folder has a word, such as `merged`, that the inputs lack."""

    def words(each: str) -> set[str]:
        name, folder = os.path.basename(each), os.path.basename(os.path.dirname(each))
        return set(_OUTPUT_WORDS.findall(f"{folder}/{name}".lower()))

    own = words(os.path.abspath(path))
    return bool(own) and sum(own <= words(os.path.abspath(each)) for each in inputs) < 2


def is_in_series(path: str, inputs: Sequence[str]) -> bool:
    """Return whether a path continues two or more inputs, as p0 does p1 and p2, or a b and c."""
    own = _PARTS.findall(os.path.abspath(path))
    others = [_PARTS.findall(each) for each in set(map(os.path.abspath, inputs))]
    for at, part in enumerate(own):
        rest = own[:at], own[at + 1 :]
        varied = [x[at] for x in others if len(x) == len(own) and (x[:at], x[at + 1 :]) == rest]
        if part.isdecimal() and sum(map(str.isdecimal, varied)) >= 2:
            return True
        steps = [abs(ord(x) - ord(part)) for x in varied if len(x) == len(part) == 1]
        if part.isalpha() and len(steps) >= 2 and 1 in steps:
            return True
    return False


def opens_wildcard(path: str, following: Sequence[str]) -> bool:
    """Return whether a shell could have made this path and the inputs after it from one pattern.

    They then come in order, from one folder or with one name from neighbouring folders.
    """
    folder, name = os.path.split(os.path.normpath(path))
    run = [path]
    for each in following:
        its_folder, its_name = os.path.split(os.path.normpath(each))
        if its_folder != folder and (its_name, each.count(os.sep)) != (name, path.count(os.sep)):
            break
        run.append(each)
    # Shells sort by bytes, or by a locale that passes over case and punctuation.
    orders = sorted(run), sorted(run, key=str.lower), sorted(run, key=_letters)
    return len(run) > 2 and run in orders and not is_named_as_output(path, run[1:])


def _letters(path: str) -> str:
    return "".join(filter(str.isalnum, path)).lower()
