"""Why a score may not be the one that the official scorer would give."""

import numpy as np

from depagg.arcs.decode import in_cycle
from depagg.conll.parse import NO_HEAD, ROOT, Parse

REASONS = {
    "text": "its text differs from the gold's",
    "words": "its words or sentences differ from the gold's",
    "case": "the case of labels was ignored",
    "renamed": "its labels were renamed",
    "converted": "it was converted to UD",
    "untagged": "gold words without UPOS were left out of the tags' scores",
}
_FAULTS = {
    "no_head": "a word without a HEAD",
    "cycle": "a cycle",
    "roots": "a sentence with several roots",
    "mended": "lines that had to be mended",
}
REASONS |= {fault: f"it has {phrase}" for fault, phrase in _FAULTS.items()}
REASONS |= {f"gold_{fault}": f"the gold has {phrase}" for fault, phrase in _FAULTS.items()}
# The official scorer reads these as they are, or they have a fault of their own.
_NOT_MENDING = ("one_word_range", "no_head")


def faults(parse: Parse) -> list[str]:
    """What makes `udeval` refuse this file, whatever it is compared with."""
    found = {
        "no_head": (parse.head == NO_HEAD).any(),
        "cycle": in_cycle(parse.head).any(),
        "roots": (np.bincount(parse.word_sentence[parse.head == ROOT]) > 1).any(),
        "mended": any(n > 0 and kind not in _NOT_MENDING for kind, n in parse.repairs.items()),
    }
    return [fault for fault, is_there in found.items() if is_there]
