"""One small treebank, and the many ways in which people and programs save it."""

import bz2
import csv
import gzip
import io
import lzma
import re
import sys
import unicodedata

from tests.support import row, sentence, words_of
from tests.treebanks import blocks_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CLEAN = (
    "# sent_id = 1\n# text = Zoë can't pay 12 000 euros.\n"
    + row(1, "Zoë", 4, "nsubj", upos="PROPN")
    + row("2-3", "can't")
    + row(2, "ca", 4, "aux", upos="AUX")
    + row(3, "n't", 4, "advmod", upos="PART")
    + row(4, "pay", 0, "root", upos="VERB")
    + row(5, "12 000", 6, "nummod", upos="NUM")
    + row(6, "euros", 4, "obj", upos="NOUN", misc="SpaceAfter=No")
    + row(7, ".", 4, "punct", upos="PUNCT")
    + "\n"
    + sentence(
        'Type/0/root/VERB "/3/punct/PUNCT #/1/obj/SYM "/3/punct/PUNCT ,/6/punct/PUNCT _/3/conj/SYM',
        "sent_id = 2",
        'text = Type " # " , _',
    )
    + sentence(
        '"Prince"/2/nsubj/PROPN sang/0/root/VERB (/4/punct/PUNCT well/2/advmod/ADV )/4/punct/PUNCT',
        "sent_id = 3",
        'text = "Prince" sang ( well )',
    )
)


def each_row(text, change):
    """Rewrite each row from its cells."""
    return re.sub(r"(?m)^\d.*", lambda line: change(line[0].split("\t")), text)


def laid_out(text, cells, separator="\t"):
    """The words alone, in other columns."""
    return "".join(
        "".join(separator.join(cells(word)) + "\n" for word in words) + "\n"
        for words in words_of(text)
    )


def spreadsheet(text, delimiter="\t", quoting=csv.QUOTE_MINIMAL):
    """Every line is padded to ten cells, and quoted as CSV."""
    out = io.StringIO()
    lines = ([*line.split("\t"), *[""] * 9][:10] for line in text.split("\n"))
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows(lines)
    return out.getvalue()


def conll09(text, predicted):
    def cells(w):
        arcs = ["0", w.head, "x", w.deprel] if predicted else [w.head, "_", w.deprel, "_"]
        return [w.id, w.form, w.lemma, "_", w.upos, "_", "_", "_", *arcs, "_", "_", "A0"]

    return laid_out(text, cells)


def conllu_plus(text):
    rows = each_row(text, lambda c: "\t".join([c[0], c[7], "*", c[1], c[6]]))
    return "# global.columns = ID DEPREL PARSEME:MWE FORM HEAD\n" + rows


def with_running_ids(text, restart_every=None):
    blocks, shift = [], 0
    for number, block in enumerate(blocks_of(text)):
        shift = 0 if restart_every and number % restart_every == 0 else shift
        lines = [line.split("\t") for line in block.split("\n")]
        for cells in lines:
            for column in (0, 6) if len(cells) == 10 else ():
                parts = re.split(r"([1-9]\d*)", cells[column])
                parts[1::2] = [str(int(part) + shift) for part in parts[1::2]]
                cells[column] = "".join(parts)
        blocks.append("\n".join(map("\t".join, lines)))
        shift += len(words_of(block)[0])
    return "".join(blocks)


ENCODINGS = {
    "bom": lambda t: t.encode("utf-8-sig"),
    "bom-before-each-sentence": lambda t: t.replace("# sent_id", "\ufeff# sent_id"),
    "utf-16": lambda t: t.encode("utf-16"),
    "utf-16-be-without-bom": lambda t: t.encode("utf-16-be"),
    "utf-32": lambda t: t.encode("utf-32"),
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "cr": lambda t: t.replace("\n", "\r"),
    "mixed-line-ends": lambda t: t.replace("\n", "\r\n", 5),
    "gzip": lambda t: gzip.compress(t.encode()),
    "two-gzip-members": lambda t: gzip.compress(t[:99].encode()) + gzip.compress(t[99:].encode()),
    "bzip2": lambda t: bz2.compress(t.encode()),
    "zstd": lambda t: zstd.compress(t.encode()),
    "xz-of-utf-16": lambda t: lzma.compress(t.encode("utf-16")),
}
EDITS = {
    "no-blank-lines": lambda t: t.replace("\n\n", "\n"),
    "extra-blank-lines": lambda t: "\n\n" + t.replace("\n\n", "\n\n\n\n"),
    "double-spaced": lambda t: t.replace("\n", "\n\n"),
    "blank-lines-hold-spaces": lambda t: t.replace("\n\n", "\n \t \n"),
    "no-final-newline": str.rstrip,
    "dos-end-of-file": lambda t: t + "\x1a",
    "trailing-tabs": lambda t: t.replace("\n", "\t\t\n"),
    "stray-spaces": lambda t: each_row(t, lambda c: " " + " \t ".join(c) + " "),
    "empty-cells": lambda t: each_row(
        t, lambda c: "\t".join(c[:2] + [x.strip("_") for x in c[2:]])
    ),
    "spreadsheet": spreadsheet,
    "all-cells-quoted": lambda t: spreadsheet(t, quoting=csv.QUOTE_ALL),
    "commas": lambda t: spreadsheet(t, ","),
    "semicolons": lambda t: spreadsheet(t, ";"),
    "numbers-as-floats": lambda t: each_row(
        t, lambda c: "\t".join(x + ".0" * x.isdecimal() for x in c)
    ),
    "header": lambda t: "ID\tFORM\tLEMMA\tUPOS\tXPOS\tFEATS\tHEAD\tDEPREL\tDEPS\tMISC\n" + t,
    "range-with-a-dash": lambda t: t.replace("2-3", "2–3"),
    "range-as-a-date": lambda t: t.replace("2-3", "3-Feb"),
    "range-as-a-british-date": lambda t: t.replace("2-3", "02-Mar"),
    "range-of-two-cells": lambda t: t.replace(row("2-3", "can't"), "2-3\tcan't\n"),
    "range-after-its-first-word": lambda t: re.sub(r"(2-3.*\n)(.*\n)", r"\2\1", t),
    "aligned-with-spaces": lambda t: each_row(t, lambda c: "".join(x.ljust(16) for x in c)),
}
HABITS = {
    "comments-anywhere": lambda t: t.replace("\n4\t", "\n#odd\tnote\n4\t") + "# the end\n",
    "empty-node": lambda t: t.replace("5\t12", row("4.1", "pay", deps="4:conj") + "5\t12"),
    "root-is-its-own-head": lambda t: each_row(
        t, lambda c: "\t".join([*c[:6], c[0] if c[6] == "0" else c[6], *c[7:]])
    ),
    "feats-without-keys": lambda t: t.replace("VERB\t_\t_", "VERB\t_\tpres|3"),
    "decomposed-accents": lambda t: unicodedata.normalize("NFD", t),
    "treebank-escapes": lambda t: t.replace("(", "-LRB-").replace(")", "-RRB-"),
    "curly-quotes": lambda t: t.replace('"', "”").replace("'", "’"),
    "upper-case-root": lambda t: t.replace("root", "ROOT"),
}
DIALECTS = {
    "conllx": lambda t: laid_out(t, lambda w: [*w[:8], w.head, w.deprel]),
    "eight-columns": lambda t: laid_out(t, lambda w: w[:8]),
    "conll09": lambda t: conll09(t, predicted=False),
    "conll09-predicted": lambda t: conll09(t, predicted=True),
    "conllu-plus": conllu_plus,
    "malt-tab": lambda t: laid_out(t, lambda w: [w.form, w.upos, w.head, w.deprel]),
    "malt-tab-with-spaces": lambda t: laid_out(t, lambda w: [w.form, w.upos, *w[6:8]], "   "),
    "corenlp": lambda t: laid_out(t, lambda w: [*w[:4], "O", w.head, w.deprel]),
}
