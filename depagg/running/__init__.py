"""Run a merge over a corpus: block by block, to files and to folders of shards."""
