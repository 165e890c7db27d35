"""Split finished work into the train, dev and test files of a UD treebank, and validate them."""
