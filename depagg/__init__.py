"""Merge several dependency parsers into one better parse, with no labelled data."""

__version__ = "0.1.0"
