"""Say where versions of a sentence clash: in a warning if one comes later, else in an error."""

from collections import defaultdict
from typing import NamedTuple

from depagg.annotation.versions import Version
from depagg.conll.column import BLANK, FEATS, FORM, LEMMA, UPOS, XPOS
from depagg.errors import DepaggError, count, printable, quote

_TAG_NAMES = {LEMMA: "lemma", UPOS: "UPOS", XPOS: "XPOS", FEATS: "FEATS"}
_CLASHES_LISTED = 10
_RIVALS_LISTED = 3  # Each later Save of a page repeats its answers.
WINNER_LAST = (
    " Or pass the winner last: give the folder, and then that file once more, with a "
    "--corrections of its own if the folder has one."
)
_WAYS_OUT = (
    f"Remove one answer of each pair, or its file.{WINNER_LAST}\n  For arcs and tags, you can also "
    "Load both files in the page, decide there, and add that download to the folder."
)


class Said(NamedTuple):
    """What a version says of one word, or of the whole sentence, in words for a message."""

    version: Version
    word: int | None
    what: str

    def __str__(self) -> str:
        version, saved = self.version, self.version.history.saved[:16].replace("T", " ")
        place = f"{version.sentence.file}:{version.line_of(self.word)}"
        is_as_saved = saved and not any(at == self.word for at, _ in version.history.retyped)
        return printable(f"{place}: {self.what}{f' (saved {saved} UTC)' if is_as_saved else ''}")


def arc_said(version: Version, at: int, remark: str = "") -> Said:
    word, forms = version.words[at], version.cells(FORM)
    arc = f"HEAD {BLANK if word.head is None else word.head}, DEPREL {word.deprel or BLANK}"
    return Said(version, at, f"{quote(forms[at])} has {arc}{remark}")


def tag_said(version: Version, at: int, column: int) -> Said:
    form, tag = version.cells(FORM)[at], version.tag(at, column)
    return Said(version, at, f"{quote(form)} has the {_TAG_NAMES[column]} {quote(tag)}")


class Clashes:
    """Gathers the clashes of a whole run: those that a later turn won, and those to refuse."""

    def __init__(self) -> None:
        # Lines, by their file, the winner's file, and what a message calls them.
        self._overruled: defaultdict[tuple[str, str, str], set[int]] = defaultdict(set)
        self._undecided: defaultdict[str, set[str]] = defaultdict(set)  # what is against each line
        self._folder = ""
        self._recut: list[str] = []

    def add(self, loser: Said, winner: Said) -> None:
        if loser.version.rank == winner.version.rank:
            self._undecided[str(winner)].add(str(loser))
            self._folder = self._folder or winner.version.file.written.folder
        else:
            files = loser.version.sentence.file, winner.version.sentence.file
            noun = "answer" if loser.word is None else "checked word"
            self._overruled[(*files, noun)].add(loser.version.line_of(loser.word))

    def add_recut(self, loser: Version, winner: Version) -> None:
        """Add two versions that overlap, but have other tokens or breaks."""
        if loser.rank == winner.rank:
            self.add(*(Said(each, None, _cut_of(each, loser, winner)) for each in (loser, winner)))
        else:
            old, new = loser.sentence, winner.sentence
            self._recut.append(
                f"{old.file}:{old.line}: this sentence gives way to {new.file}:{new.line}, "
                "which comes later and has other tokens or breaks"
            )

    def warnings(self) -> list[str]:
        """Return the warnings, or raise an error if a clash is undecided."""
        if self._undecided:
            raise self._refusal()
        return self._recut + [
            f"{file}:{min(lines)}: {count(len(lines), noun)} overruled by {winner}, "
            f"which is given later{', this one first' if len(lines) > 1 else ''}"
            for (file, winner, noun), lines in self._overruled.items()
        ]

    def _refusal(self) -> DepaggError:
        n_places = len(self._undecided)
        places = "one place" if n_places == 1 else f"{n_places:,} places"
        lines = [f"these files disagree in {places}, and nothing shows which is the last word"]
        for line, rivals in list(self._undecided.items())[:_CLASHES_LISTED]:
            lines += [f"  {line}", *(f"    against {x}" for x in sorted(rivals)[:_RIVALS_LISTED])]
            if len(rivals) > _RIVALS_LISTED:
                lines.append(f"    and against {len(rivals) - _RIVALS_LISTED:,} more")
        if n_places > _CLASHES_LISTED:
            lines.append(f"  and {n_places - _CLASHES_LISTED:,} more")
        return DepaggError("\n".join(lines), _WAYS_OUT, self._folder)


def _cut_of(version: Version, first: Version, second: Version) -> str:
    """Say how a version cuts the text: from the first word in which the two differ, if any."""
    forms = version.cells(FORM)
    pairs = enumerate(zip(first.cells(FORM), second.cells(FORM), strict=False))
    differing = [at for at, (one, other) in pairs if one != other]
    if first.start == second.start and differing:
        return f"has the words {quote(' | '.join(forms[differing[0] :][:3]))}"
    size = f"{count(len(forms), 'word')} in {count(len(version.sentence.shape), 'token')}"
    return f"has a sentence of {size}, from {quote(forms[0])} to {quote(forms[-1])}"
