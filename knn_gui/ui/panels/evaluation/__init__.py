"""The evaluation panel: error charts, split controls, error analysis and the HTML report."""
