"""Several parses to one text, one segmentation and each parser's words on it."""
