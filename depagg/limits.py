"""Input past these limits is refused. docs/formats.md lists them for users."""

MAX_INPUTS = 256
MAX_LINE_BYTES = 1_000_000
MAX_SENTENCE_WORDS = 100_000
# How much of one file is held while looking for a sentence break that the files share.
MAX_BLOCK_WORDS = 400_000
MAX_BLOCK_BYTES = 64_000_000
# Files that are out of order are matched as a whole, with their text in memory.
MAX_REORDERED_WORDS = 5_000_000
# Of more annotated words than this, or a larger treebank, a seeded sample is learnt from.
MAX_LEARNT_WORDS = 50_000
# The cache of an encoder's vectors drops its oldest sentences past this size.
MAX_CACHE_BYTES = 2_000_000_000
