"""Find the doubtful arcs of an existing treebank, and write corrections back into it."""
