"""The Neighbors panel: the neighbor list, the prediction for each k, and the t-SNE plot."""
