"""The explanation of the distance between the query and one neighbor."""
