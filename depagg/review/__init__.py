"""Which words to ask a person about, and what to show of them."""
