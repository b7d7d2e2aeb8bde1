"""Scaling and imputation for tables, and feature extraction for bitmaps."""
