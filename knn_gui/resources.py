"""Paths of the bundled resource files."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parent


def get_resource_path(*parts: str) -> Path:
    """Return the path of `parts` in `knn_gui/_resources` (wheel) or `resources` (checkout)."""
    packaged_directory = _PACKAGE_DIRECTORY / "_resources"
    root = (
        packaged_directory
        if packaged_directory.is_dir()
        else _PACKAGE_DIRECTORY.parent / "resources"
    )
    return root.joinpath(*parts)
