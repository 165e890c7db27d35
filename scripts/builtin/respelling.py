"""Misspell sentences, so that to the encoder they are in a relative of their language."""

import random
from collections.abc import Sequence

# The share of a sentence's words that is changed: from a dialect to a distant relative.
_LEAST_SHARE, _MOST_SHARE = 0.15, 0.9
_SECOND_EDIT = 0.4


def respelt(sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    """Return the sentences with letters changed, added and dropped. The text seeds the choices."""
    text = "".join(form for sentence in sentences for form in sentence)
    letters, chance = [x for x in text.lower() if x.isalpha()], random.Random(text)
    changed = []
    for sentence in sentences:
        share = chance.uniform(_LEAST_SHARE, _MOST_SHARE)
        changed.append(
            [_word(form, letters, chance) if chance.random() < share else form for form in sentence]
        )
    return changed


def _word(form: str, letters: Sequence[str], chance: random.Random) -> str:
    if not any(map(str.isalpha, form)):
        return form
    spelt = list(form)
    for _ in range(1 + (chance.random() < _SECOND_EDIT)):
        # Relatives differ most in their endings.
        at = max(chance.randrange(len(spelt)), chance.randrange(len(spelt)))
        edit, letter = chance.choice(["change", "change", "add", "drop"]), chance.choice(letters)
        if edit == "add":
            spelt.insert(at + 1, letter)
        elif edit == "drop" and len(spelt) > 1:
            del spelt[at]
        else:
            spelt[at] = letter.upper() if spelt[at].isupper() else letter
    return "".join(spelt)
