"""Votes to posteriors. Nothing here knows of words, trees or files."""
