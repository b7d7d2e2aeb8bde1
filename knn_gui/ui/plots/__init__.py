"""Scatter plot and line chart widgets, their layers and legends, and figure export."""
