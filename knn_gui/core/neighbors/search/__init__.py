"""Exact search. Indexes select candidates, and the float64 metrics of knn.py rank them."""
