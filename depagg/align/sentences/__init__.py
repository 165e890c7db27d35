"""Match several files' sentences by their text, wherever in the files they are.

This is a multiple alignment against a *pivot*: one file's text, on which the other files'
sentences are placed. `arrange.arrange` runs all the steps, and `match.match` the first eight.

1. Rank the files (`match.by_typicality`), and find those that share sentence IDs (`ids.SharedIds`).
   The most typical is the pivot.
2. Place the runs of sentences that match the pivot in order (`exact.place_in_order`).
3. Let the IDs say which copy of a repeated sentence is meant (`exact.follow_ids`).
4. Place exact matches beside placed neighbours, then anywhere (`exact.place_nearby`,
   `exact.place_moved`).
5. Split what is left where other files break sentences (`split.split_unplaced`), and repeat step 4.
6. Place what is only part of a pivot's sentence (`exact.place_at_ends`), or similar to one: nearby
   (`fuzzy.place_fuzzy`), then anywhere (`gaps.place_in_gaps`).
7. Undo coincidences (`coincidences.release_lone_matches`, `coincidences.gather_on_one_copy`).
8. Repeat from step 2, with what is left of the next file as the pivot. Then cut the pivots into
   *stretches*, each of which a file has whole or not at all (`match._stretches`).
9. Drop what a file has written twice (`duplicates.duplicates`).
10. Put the stretches in the majority's order (`order.majority_order`).
11. Keep those that half of the files have (`arrange._kept`), and sort each file to match.
"""

from depagg.align.sentences.ids import differ_in_copies as differ_in_copies
from depagg.align.sentences.sequence import DISTINCTIVE_CHARS as DISTINCTIVE_CHARS
from depagg.align.sentences.sequence import Sentences as Sentences
from depagg.align.sentences.sequence import sentence_ids as sentence_ids
