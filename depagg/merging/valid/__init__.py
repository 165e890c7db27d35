"""`merge --valid`: the likeliest analysis that breaks none of UD's universal rules."""
