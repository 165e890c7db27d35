"""Train the weights of `--method trained`."""
