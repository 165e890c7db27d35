"""The votes on tags, lemmas, features, MISC and comments."""
