"""Analyses of a fitted model: decision regions, counterfactuals, t-SNE and novelty detection."""
