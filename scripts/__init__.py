"""Experiments and benchmarks, run through the Makefile."""
