"""Operations on 32x32 binary bitmaps. Datasets and queries store them packed, 8 cells per byte."""

import numpy as np

from knn_gui.core.array_types import Array, BoolArray

SIDE = 32

DEFAULT_PEN_WIDTH = 2.0
BOOK_PEN_WIDTH = 5.0  # approximate stroke width of the book's digits, in cells
MIN_PEN_WIDTH = 1.0
MAX_PEN_WIDTH = 5.0

_YS, _XS = np.mgrid[:SIDE, :SIDE] + 0.5
CELL_COUNT = SIDE * SIDE
PACKED_BYTES = CELL_COUNT // 8


def pack_bitmaps(bitmaps: BoolArray) -> Array:
    """Pack boolean bitmaps of shape (..., 32, 32) into bytes of shape (..., 128)."""
    return np.packbits(bitmaps.reshape(*bitmaps.shape[:-2], CELL_COUNT), axis=-1)


def unpack_bitmaps(packed: Array) -> BoolArray:
    """Unpack bytes of shape (..., 128) into boolean bitmaps of shape (..., 32, 32)."""
    return np.unpackbits(packed, axis=-1).view(np.bool_).reshape(*packed.shape[:-1], SIDE, SIDE)


def format_bitmap(bitmap: BoolArray) -> str:
    """Return `bitmap` in the book's text format: 32 lines of the characters 0 and 1."""
    characters = np.full((SIDE, SIDE + 1), ord("\n"), dtype=np.uint8)
    characters[:, :SIDE] = bitmap + ord("0")
    return characters.tobytes().decode("ascii")


type Point = tuple[float, float]


def draw_segment(start: Point, end: Point, width: float) -> BoolArray:
    """Return a bitmap of the segment from `start` to `end`, drawn with a round pen.

    The points are (x, y). They and the pen diameter `width` are in cells.
    """
    x, y = start
    dx = end[0] - start[0]
    dy = end[1] - start[1]
    length_squared = dx * dx + dy * dy
    projection = np.clip(((_XS - x) * dx + (_YS - y) * dy) / (length_squared or 1.0), 0, 1)
    covered: BoolArray = np.hypot(_XS - x - projection * dx, _YS - y - projection * dy) <= width / 2
    # A thin pen may cover no cell center, so always set the cells of both endpoints.
    for column, row in (start, end):
        if 0 <= column < SIDE and 0 <= row < SIDE:
            covered[int(row), int(column)] = True
    return covered


def shift_bitmap(bitmap: BoolArray, dx: int, dy: int) -> BoolArray:
    """Return `bitmap` shifted right by `dx` and down by `dy` cells, cropped to the grid."""
    top, left = SIDE - np.clip((dy, dx), -SIDE, SIDE)
    return np.pad(bitmap, SIDE)[top : top + SIDE, left : left + SIDE]
