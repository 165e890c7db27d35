"""Match several files' sentences by their text, wherever in the files they are.

`match` lays one file's text out as a *track*, and places the other files' sentences on it: first
those that read the same (`exact`), then those that nearly do (`respelt`). What is left over makes
the next track. The tracks are then cut into *stretches*, each of which a file has whole or not at
all. `arrange` puts the stretches in the majority's order and votes on which are kept.
"""
