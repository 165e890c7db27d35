"""Tables of votes and two-column mappings, in files and in memory."""
