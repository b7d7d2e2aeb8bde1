"""Reader for CSV files that map the image paths in a directory or zip to labels."""

import posixpath
from collections.abc import Mapping, Sequence

from knn_gui.core.errors import InputError
from knn_gui.core.progress import ignore_progress
from knn_gui.i18n import tr
from knn_gui.io.images.file_listing import FileEntry
from knn_gui.io.images.file_names import sanitize_name
from knn_gui.io.tables import keywords
from knn_gui.io.tables.layout import parse_table_text
from knn_gui.io.tables.options import TableOptions
from knn_gui.io.tables.table import Table
from knn_gui.io.text_encoding import decode_text

_MAX_LABEL_FILE_BYTES = 40_000_000


def read_label_files(
    images: Sequence[FileEntry], other_files: Sequence[FileEntry]
) -> tuple[dict[str, str], list[str]]:
    """Return the labels by image path, and the paths of the label files that were used."""
    labels: dict[str, str] = {}
    label_files = []
    for file in other_files:
        is_table = file.name.lower().endswith((".csv", ".tsv")) and not file.name.startswith(".")
        if not is_table or file.size > _MAX_LABEL_FILE_BYTES:
            continue
        if pairs := _read_label_file(file, images):
            for path, label in pairs:
                if labels.setdefault(path, label) != label:
                    message = tr("{name} gives {image} a second label, “{label}”.")
                    raise InputError(message.format(name=file.path, image=path, label=label))
            label_files.append(file.path)
    return labels, label_files


def _read_label_file(file: FileEntry, images: Sequence[FileEntry]) -> list[tuple[str, str]]:
    """Return `(image_path, label)` pairs, or [] if `file` is not a label file."""
    try:
        text = decode_text(file.read())
        table = parse_table_text(
            text, file.path, TableOptions(header=False), ignore_progress
        ).trim_empty_columns()
    except InputError:
        return []
    paths = _map_aliases_to_paths(images, file.directory)
    rows = [[cell.strip() for cell in row] for row in table.iter_rows()]
    resolved = [
        [paths.get(_normalize_path(cell)) for cell in column] for column in zip(*rows, strict=True)
    ]
    path_column = min(range(len(resolved)), key=lambda index: resolved[index].count(None))
    if len(resolved) < 2 or 2 * resolved[path_column].count(None) > len(rows) + 1:
        return []
    index = _find_label_column(table, None if resolved[path_column][0] else rows[0], path_column)
    pairs = zip(resolved[path_column], rows, strict=True)
    return [(path, sanitize_name(row[index])) for path, row in pairs if path and row[index]]


def _map_aliases_to_paths(images: Sequence[FileEntry], directory: str) -> Mapping[str, str | None]:
    """Map each image's full path, path relative to `directory`, name and stem to its full path."""
    paths: dict[str, str | None] = {}
    for image in images:
        relative_path = image.path.removeprefix(directory + "/")
        stem = posixpath.splitext(image.name)[0]
        for alias in {image.path, relative_path, image.name, stem}:
            paths[alias] = None if alias in paths else image.path  # None if ambiguous
    return paths


def _normalize_path(cell: str) -> str:
    return sanitize_name(cell.replace("\\", "/").removeprefix("./").removeprefix("/"))


def _find_label_column(table: Table, header: list[str] | None, path_column: int) -> int:
    """Return the column with the highest label rank, or the only one besides `path_column`."""
    candidates = [index for index in range(len(table.columns)) if index != path_column]
    ranks = {index: keywords.get_label_rank(header[index]) if header else 0 for index in candidates}
    best_indices = [index for index in candidates if ranks[index] == max(ranks.values())]
    if len(best_indices) > 1:
        cause = tr("It is unclear which column holds the images' labels. Name it “label”.")
        raise InputError(table.source.format_error(cause))
    return best_indices[0]
