"""The arcs that a person has checked: reading them, finding them, and holding them."""
