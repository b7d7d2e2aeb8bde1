"""Shared benchmark utilities: Markdown tables and a temporary home directory."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path


def print_heading(title, *columns):
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def create_temporary_home():
    """Return a temporary directory that isolates the user's preferences and taught examples."""
    directory = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, directory)
    os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = str(directory / "home")
    return directory
