"""Annotation schemes: telling them apart, and converting between them."""
