"""Annotation schemes: telling them apart."""
