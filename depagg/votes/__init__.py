"""From votes to probabilities, on any table of votes. Nothing here knows of words or trees."""
