"""One controller per page: its dataset, parameters, query, view state and latest result."""
