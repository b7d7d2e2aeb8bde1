"""The `Dataset` record, synthetic data generators and noise features."""
