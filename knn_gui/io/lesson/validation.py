"""Field types of lesson.json, and errors that give the path of an invalid field."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import msgspec
from msgspec import Meta

from knn_gui.io.numbers import MAX_MAGNITUDE

# JSON can encode a lone surrogate, which cannot be displayed or saved.
Text = Annotated[str, Meta(pattern=r"\A[^\ud800-\udfff]*\Z")]
NonNegativeInt = Annotated[int, Meta(ge=0)]
CellValue = Annotated[float, Meta(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
FiniteFloat = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class InvalidFieldError(Exception):
    """Its argument is the path of the invalid field, such as `scenes[2].pages.table.settings.k`."""


def require_valid(condition: object, field_name: str) -> None:
    """Raise `InvalidFieldError(field_name)` if `condition` is false."""
    if not condition:
        raise InvalidFieldError(field_name)


@contextmanager
def prefix_field_path(prefix: str) -> Iterator[None]:
    """Prepend `prefix` to the path of an `InvalidFieldError` raised in the block."""
    try:
        yield
    except InvalidFieldError as error:
        raise InvalidFieldError(f"{prefix}.{error}") from error


def convert_record[Record](manifest: object, record_type: type[Record]) -> Record:
    """Validate parsed JSON as `record_type`; raise `InvalidFieldError` on a mismatch."""
    try:
        return msgspec.convert(manifest, record_type)
    except msgspec.ValidationError as error:
        # Such as: Object missing required field `k` - at `$.scenes[2].pages.table.settings`
        paths = re.findall(r" - at `\$\.(.+)`$", str(error))
        paths += re.findall(r"^Object missing required field `(\w+)`", str(error))
        raise InvalidFieldError(".".join(paths) or "lesson.json") from error
