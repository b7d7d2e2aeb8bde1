"""A step-by-step walkthrough of the algorithm on the current query."""
