"""Bytes in and out: compression, encodings and atomic writes."""
