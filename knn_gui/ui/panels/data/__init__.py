"""Panels for browsing and editing the training set."""
