"""What annotation teaches, and applying it to a block."""
