"""Data splits, cross-validation, metrics and the selection of k."""
