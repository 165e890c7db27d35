"""Several parses to one segmentation, and each parser's votes on it."""
