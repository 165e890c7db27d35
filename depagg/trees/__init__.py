"""What arcs add to a vote: types, evidence from the text, and tree decoding."""
