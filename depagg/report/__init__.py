"""Results as terminal tables, JSON and HTML."""
