"""A text's fingerprint, by which a page knows the answers that a browser has stored for it."""

from dataclasses import dataclass

from depagg.annotation.search import searched_form
from depagg.conll.column import Column

_PRIME = 1_000_000_000_000_037


@dataclass(frozen=True)
class Fingerprint:
    """The text's bytes as one number, modulo a prime. No cut into tokens or blocks changes it."""

    n_bytes: int = 0
    remainder: int = 0

    @classmethod
    def of(cls, token_forms: Column) -> "Fingerprint":
        text = "".join(token_forms.map(searched_form).strings()).encode(errors="replace")
        return cls(len(text), int.from_bytes(text, "big") % _PRIME)

    def __add__(self, later: "Fingerprint") -> "Fingerprint":
        shifted = self.remainder * pow(256, later.n_bytes, _PRIME)
        return Fingerprint(self.n_bytes + later.n_bytes, (shifted + later.remainder) % _PRIME)

    def __str__(self) -> str:
        return f"{self.remainder:x}"
