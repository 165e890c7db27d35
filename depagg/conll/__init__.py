"""CoNLL text to `Parse` and back."""
