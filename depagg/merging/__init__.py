"""Applying a `Model`: block by block, to files and to folders of shards."""
