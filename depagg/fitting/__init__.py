"""From a sample of the inputs to a `Model`, and models on disk."""
