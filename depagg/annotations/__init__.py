"""Read, validate and locate whatever a person annotated."""
