"""Widgets for the built-in course and for the exercises attached to lesson scenes."""
