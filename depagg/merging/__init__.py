"""Rate the parsers, merge a block with what was fitted, and make its output."""
