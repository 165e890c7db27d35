"""Accuracy on real panels."""
