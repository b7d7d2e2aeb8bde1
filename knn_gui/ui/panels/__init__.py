"""The panels shared by all pages, which show query results, evaluations and training data."""
