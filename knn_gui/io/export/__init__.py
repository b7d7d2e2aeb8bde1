"""Writers for datasets, results, reports and generated scripts."""
