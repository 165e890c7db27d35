"""The floor of --builtin: load its encoder, and run it on the words of the first file given."""

import re
import sys
from pathlib import Path

from depagg.learning.parser import Parser
from depagg.machine import usable_cores


def encode(path: str) -> None:
    blocks = Path(path).read_text("utf-8").strip("\n").split("\n\n")
    sentences = {tuple(re.findall(r"^\d+\t([^\t]*)", block, re.MULTILINE)) for block in blocks}
    for _ in Parser.shipped().encoder.transformer().encode(sorted(sentences), usable_cores()):
        pass


if __name__ == "__main__":
    encode(sys.argv[1])
