"""TRANSITION (moved): use tests.released.stored."""

from tests.released.stored import HERE, text_of


def stored_text(name):
    return text_of(f"0.2.0/{name}.gz")


def model_file(name):
    return HERE / "0.2.0" / "models" / f"{name}.json"
