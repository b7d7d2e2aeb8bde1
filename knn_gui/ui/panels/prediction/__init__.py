"""The prediction card and the vote tally."""
