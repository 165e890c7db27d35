"""Read, locate and combine what people annotated, and apply it to a treebank."""
