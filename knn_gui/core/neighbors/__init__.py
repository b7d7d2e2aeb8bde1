"""The fitted model, exact neighbor search, and prediction for one query or a batch."""
