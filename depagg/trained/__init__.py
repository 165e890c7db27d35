"""The trained scorer: small networks over candidate arcs. scripts/training makes the weights."""
