"""Inputs of any size: sources, blocks, the fitting sample and shards."""
