"""Candidate arcs: their labels, features and scores, and tree decoding."""
