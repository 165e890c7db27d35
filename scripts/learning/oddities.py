"""Ways to annotate a sentence that say nothing of the rest of the text."""

from collections.abc import Callable, Sequence

from depagg.conll.column import DEPREL, FEATS, FORM, HEAD, ID, LEMMA, UPOS

Change = Callable[[list[str]], None]  # of one word's cells, in place


def flat(cells: list[str]) -> None:
    before = int(cells[ID]) - 1
    cells[HEAD], cells[DEPREL] = str(before), "flat" if before else "root"


def foreign(cells: list[str]) -> None:
    cells[LEMMA], cells[UPOS], cells[FEATS] = cells[FORM], "X", "Foreign=Yes"
    cells[HEAD], cells[DEPREL] = ("0", "root") if cells[ID] == "1" else ("1", "flat:foreign")


def capital_lemma(cells: list[str]) -> None:
    cells[LEMMA] = cells[FORM].upper()


def lone_feature(cells: list[str]) -> None:
    cells[FEATS] = "Typo=Yes" if cells[ID] == "1" else "_"


# How many sentences, and what is done to them.
ODDITIES = {
    "one odd in all ways": (1, (foreign, flat, capital_lemma)),
    "two foreign": (2, (foreign,)),
    "two flat chains": (2, (flat,)),
    "two with capital lemmas": (2, (capital_lemma,)),
    "two with a lone feature": (2, (lone_feature,)),
}


def odd_corrections(gold: str, n_sentences: int, changes: Sequence[Change]) -> str:
    """Return the longest sentences of some CoNLL text, with every word changed."""
    sentences = [
        [line.split("\t") for line in block.splitlines() if line[:1].isdigit()]
        for block in gold.split("\n\n")
    ]
    lines = []
    for rows in sorted(sentences, key=len, reverse=True)[:n_sentences]:
        for cells in rows:
            for change in changes if cells[ID].isdigit() else ():
                change(cells)
        lines += [*map("\t".join, rows), ""]
    return "\n".join([*lines, ""])
