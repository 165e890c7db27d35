"""What UD is: its labels, its rules, and converters to it."""
