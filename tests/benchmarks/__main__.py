"""Runs every speed benchmark in a separate process. See docs/performance.md."""

import os
import subprocess
import sys

MODULE_NAMES = (
    "sklearn_comparison",
    "whole_jobs",
    "launch",
    "window",
    "table_page",
    "playground",
    "evaluation_panel",
    "stalls",
    "load_table",
    "load_bitmaps",
)

# OPENBLAS_* variables can pin an older BLAS kernel, which slows every implementation.
environment = {
    name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")
}
for name in MODULE_NAMES:
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], env=environment, check=True)
