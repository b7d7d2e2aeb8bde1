"""Datasets, preprocessing, neighbor search, prediction and evaluation on arrays. No Qt."""
