"""File readers and writers for datasets, queries, lessons and exports."""
