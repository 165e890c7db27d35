"""Estimating the weights of a merge from a sample of the inputs."""
