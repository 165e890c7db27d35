"""All that a fit learns, and its file."""
