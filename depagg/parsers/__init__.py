"""Run parsers on plain text, and keep their output."""
