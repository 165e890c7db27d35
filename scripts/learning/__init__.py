"""What annotation gains: the learning curves, and the training of a treebank's say."""
