"""What a review asks about: words or whole sentences, and one annotator's part of them."""

import re
from dataclasses import dataclass

from depagg.errors import DepaggError, quote
from depagg.options import check_choice

REVIEW_UNITS = ("word", "sentence")
_PART = re.compile(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*")


@dataclass(frozen=True)
class Asking:
    """`part` counts from 1 to `parts`. No two parts share a sentence."""

    by_sentence: bool = False
    part: int = 1
    parts: int = 1

    @classmethod
    def of(cls, review_by: str | None, part: str | None) -> "Asking":
        """Read `--review-by` and `--part`, or refuse them."""
        check_choice("unit of review", review_by, REVIEW_UNITS)
        written = _PART.fullmatch("1/1" if part is None else str(part))
        if not written or not 1 <= int(written[1]) <= int(written[2]):
            hint = "Give an annotator's number and how many there are: 1/3, 2/3 or 3/3."
            raise DepaggError(f"--part is {quote(str(part))}", hint)
        return cls(review_by == "sentence", int(written[1]), int(written[2]))
