"""The warning for an export that would overwrite the source file of an open table."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.errors import InputError
from knn_gui.i18n import tr, trn
from knn_gui.io.tables.provenance import Provenance, UnusedContent, get_provenance, has_digest
from knn_gui.io.tables.table import format_quoted_list
lazy from knn_gui.io.tables.reader import read_table

# These bound the time spent on the GUI thread. Larger files are compared by size alone.
_MAX_CHECKSUM_BYTES = 20_000_000
_MAX_REREAD_BYTES = 100_000


def format_overwrite_warning(datasets: Iterable[Dataset], path: Path) -> str | None:
    """Return what replacing `path` would lose, or None if it is no source of `datasets`.

    The sources of their test sets count too. The first dataset that matches is described.
    """
    for dataset in datasets:
        for part in (dataset, dataset.test):
            provenance = None if part is None else get_provenance(part)
            if provenance is not None and _is_source_file(provenance, path):
                return _format_warning(path.name, _find_unused_content(provenance, path))
    return None


def _is_source_file(provenance: Provenance, path: Path) -> bool:
    """Compare file identity, or name and content if the original path is unknown or missing."""
    with suppress(OSError):
        if provenance.path is not None:
            return path.samefile(provenance.path)
    with suppress(OSError):
        names = {path.name.casefold(), path.resolve().name.casefold()}
        return provenance.name.casefold() in names and _is_unchanged(provenance, path)
    return False


def _is_unchanged(provenance: Provenance, path: Path) -> bool:
    digest = provenance.digest
    if digest is None:
        return False
    if digest.size > _MAX_CHECKSUM_BYTES:
        return path.stat().st_size == digest.size
    return has_digest(path, digest)


def _find_unused_content(provenance: Provenance, path: Path) -> UnusedContent | None:
    """Return what the dataset lacks of `path`, or None if that cannot be determined quickly."""
    with suppress(OSError, InputError):
        if provenance.stored_columns or not _is_unchanged(provenance, path):
            return None
        if provenance.unused is not None:
            return provenance.unused
        if provenance.options is not None and path.stat().st_size <= _MAX_REREAD_BYTES:
            reread = get_provenance(read_table(path.resolve(), provenance.options).dataset)
            return None if reread is None else reread.unused
    return None


def _format_warning(name: str, unused: UnusedContent | None) -> str:
    if unused is None:
        message = tr(
            "{name} is the source of an open table, and may hold columns or rows that the "
            "export lacks."
        )
        return message.format(name=name)
    parts = []
    if columns := unused.ignored_columns:
        names = format_quoted_list(columns)
        parts.append(
            trn(
                "the ignored column {names}",
                "the ignored columns {names}",
                len(columns),
                names=names,
            )
        )
    if unused.skipped_row_count:
        parts.append(trn("{n} skipped row", "{n} skipped rows", unused.skipped_row_count))
    if sheets := unused.other_sheets:
        names = format_quoted_list(sheets)
        parts.append(trn("the sheet {names}", "the sheets {names}", len(sheets), names=names))
    if not parts:
        return tr("{name} is the source of an open table.", name=name)
    message = tr("{name} is the source of an open table, and replacing it loses {content}.")
    return message.format(name=name, content="; ".join(parts))
