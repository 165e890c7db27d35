"""Train the built-in parser, and measure it alone."""
