"""Inputs of any size: blocks, the fitting sample, workers and shards."""
