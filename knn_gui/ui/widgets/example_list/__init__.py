"""List views of neighbors, misclassified examples or a whole dataset."""
