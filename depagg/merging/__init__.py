"""Merge one block: align, describe, score, adapt and decode."""
