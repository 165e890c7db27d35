"""What the benchmark runs: each case's inputs, and the commands that are timed on them."""

from typing import NamedTuple

FLOOR, ONE_JOB, TWO_JOBS = "floor", "merge --jobs 1", "merge --jobs 2"
FAMILIES = "merge --method families --jobs 1"
VALID = "merge --valid --jobs 1"
# The words in capitals stand for files that `inputs.py` and `main.py` make.
CHECKED = "merge --corrections CHECKED --jobs 1"
TREEBANK = "merge --treebank TREEBANK --jobs 1"
LEARNT = "merge --model LEARNT --jobs 1"
FORWARD = "the encoder's forward pass"
# What follows a comma is no option. The second finds what the first has cached.
COLD, CACHED = "merge --builtin --jobs 1, cold", "merge --builtin --jobs 1, from the cache"
USUAL, RELEASE = "merge", "merge, as released"
SHARED, DIFFERING, SHUFFLED = "shared segmentation", "differing segmentation", "one file shuffled"


class Case(NamedTuple):
    words: int
    parsers: int
    inputs: str

    def __str__(self) -> str:
        return f"{self.words:,} words, {self.parsers} parsers, {self.inputs}"


def cases(words: int) -> dict[str, Case]:
    """By name, for a headline size of so many words."""
    return {
        "usual": Case(words // 100, 3, SHARED),
        "checked": Case(words // 100, 5, SHARED),
        "builtin": Case(words // 100, 3, SHARED),
        "treebank": Case(words // 5, 5, SHARED),
        "shared": Case(words, 5, SHARED),
        "differing": Case(words, 5, DIFFERING),
        "shuffled": Case(words, 5, SHUFFLED),
        "wide": Case(words, 25, SHARED),
        "long": Case(words * 10, 5, SHARED),
    }


COMMANDS = {
    "usual": (USUAL, RELEASE),
    "checked": (ONE_JOB, CHECKED),
    "builtin": (ONE_JOB, FORWARD, COLD, CACHED),
    "treebank": (ONE_JOB, TREEBANK),
    "shared": (FLOOR, ONE_JOB, FAMILIES, VALID, LEARNT, TWO_JOBS),
    "differing": (FLOOR, ONE_JOB, FAMILIES),
    "shuffled": (FLOOR, ONE_JOB),
    "wide": (FLOOR, ONE_JOB),
    "long": (FLOOR, ONE_JOB, TWO_JOBS),
}
# The commands whose summed times another is measured against, where that is not FLOOR.
FLOORS = {COLD: (FORWARD, ONE_JOB), CACHED: (ONE_JOB,)}
