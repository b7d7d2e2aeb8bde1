"""Ink segmentation in grayscale images, and resampling to the 32 x 32 grid."""

from functools import lru_cache

import numpy as np
lazy from scipy import ndimage

from knn_gui.core.array_types import Array, BoolArray
from knn_gui.core.bitmap import SIDE

_DIGIT_SIZE_CELLS = 28  # the longer side of a cropped digit
_MIN_STROKE_WIDTH_CELLS = 2.5  # thinner strokes are dilated to this width
_SUPERSAMPLING = 8  # pixels per cell side during dilation
_MIN_CONTRAST = 0.1
_BACKGROUND_TOLERANCE = 0.02  # compression noise in a uniform color
_COARSE_SIDES = (24, 144)
_INK_THRESHOLDS = (0.33, 0.45, 0.6)  # fractions of the maximum darkness
_SMALL_IMAGE_THRESHOLD = 0.35
_MAX_GAP_FRACTION = 0.015  # of the image size; smaller gaps do not split a component
_EDGE_WEIGHT = 0.1  # weight of a component that touches the image border
_NEAR_RADIUS_FRACTION = 0.5  # of the main component's size
_MIN_NEAR_AREA_FRACTION = 0.03  # for near components, of the main component's area
_MIN_FAR_WEIGHT_FRACTION = 0.3  # for far components, of its centrality-weighted area
_MIN_CENTRALITY = 0.01


def binarize_images(ink: Array) -> BoolArray:
    """Resize and threshold (n, height, width) ink intensities to (n, 32, 32), without cropping."""
    _, height, width = ink.shape
    resized = (
        _create_resampling_matrix(height)
        @ ink.astype(np.float32)
        @ _create_resampling_matrix(width).T
    )
    return np.asarray(resized > 0.499 * ink.max(axis=(1, 2), keepdims=True))


def extract_bitmap(gray: Array) -> BoolArray:
    """Return the (32, 32) bitmap of the digit in `gray`: (height, width), 0 black to 1 white."""
    gray = _undo_upscaling(gray)
    border = np.sort(_get_border_pixels(gray))
    contrast = np.abs(gray - border[len(border) // 2])
    if contrast.max() < _MIN_CONTRAST:
        return np.zeros((SIDE, SIDE), dtype=np.bool_)
    if gray.shape == (SIDE, SIDE) and len(np.unique(gray)) == 2:  # already a bitmap
        return np.asarray(contrast > contrast.max() / 2)
    if gray.shape[0] == gray.shape[1] <= SIDE:
        return _fit_small_image(contrast)
    ink = contrast > np.median(contrast[contrast > contrast.max() / 4]) / 2
    if not _has_uniform_background(contrast, ink):
        ink = _detect_ink_in_photo(gray)
    return (
        _fit_to_grid(_select_digit_components(ink))
        if ink.any()
        else np.zeros((SIDE, SIDE), dtype=np.bool_)
    )


def _undo_upscaling(gray: Array) -> Array:
    """Return `gray` at 32 x 32 if it is an exact integer upscaling of that, or else unchanged."""
    step = max(1, len(gray) // SIDE)
    cells = gray[::step, ::step]
    is_grid = cells.shape == (SIDE, SIDE) and step > 1
    return (
        cells if is_grid and np.array_equal(gray, cells.repeat(step, 0).repeat(step, 1)) else gray
    )


def _has_uniform_background(contrast: Array, ink: BoolArray) -> bool:
    """Return whether the background is one uniform color, without shading, a card or a frame."""
    is_background = contrast < _BACKGROUND_TOLERANCE
    if np.count_nonzero(is_background) < 0.75 * np.count_nonzero(~ink):
        return False
    return bool(_get_border_pixels(crop_to_ink(ink)).mean() < 0.9)


def _create_resampling_matrix(size: int, new_size: int = SIDE, step: float | None = None) -> Array:
    """Return the (new_size, size) matrix for centered resampling with a triangle filter.

    Each output pixel spans `step` input pixels, by default `size / new_size`.
    """
    step = step or size / new_size
    centers = (np.arange(new_size) - (new_size - 1) / 2) * step + (size - 1) / 2
    weights = np.maximum(0, 1 - np.abs(centers[:, np.newaxis] - np.arange(size)) / max(1, step))
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(totals, totals, 1), dtype=np.float32)


def _resize_image(image: Array, height: int, width: int) -> Array:
    return np.asarray(
        _create_resampling_matrix(image.shape[0], height)
        @ image
        @ _create_resampling_matrix(image.shape[1], width).T
    )


def _get_border_pixels(image: Array) -> Array:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def crop_to_ink(ink: BoolArray) -> BoolArray:
    return ink[_find_bounding_box(ink)]


def _find_bounding_box(ink: BoolArray) -> tuple[slice, slice]:
    rows = np.flatnonzero(ink.any(axis=1))
    columns = np.flatnonzero(ink.any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _compute_centrality(image: Array) -> Array:
    """Return weights from 1 at the center, where the digit usually is, to 0 at the edges."""
    rows, columns = (np.hanning(side).astype(np.float32) ** 2 for side in image.shape)
    return np.outer(rows, columns)


def _detect_ink_in_photo(gray: Array) -> BoolArray:
    """Return the mask of pixels darker than their local background, which excludes shadows."""
    smoothed = ndimage.gaussian_filter(gray, max(gray.shape) / 1000)
    if _is_ink_light(smoothed):
        smoothed = 1 - smoothed
    window_size = max(gray.shape) // 4 | 1
    padded = np.pad(smoothed, window_size, mode="edge")
    # A morphological closing, in place: `grey_closing` would allocate two more padded images.
    ndimage.maximum_filter(padded, window_size, output=padded)
    ndimage.minimum_filter(padded, window_size, output=padded)
    background = padded[window_size:-window_size, window_size:-window_size]
    darkness = np.subtract(background, smoothed, out=smoothed)
    darkness /= np.maximum(background, 0.5 * background.max() + 1e-6, out=background)
    del padded, background
    darkness -= np.median(darkness)
    max_darkness = np.quantile(darkness, 0.9998)
    if max_darkness < _MIN_CONTRAST:
        return np.zeros(gray.shape, dtype=np.bool_)
    # Use the lowest threshold at which ruled lines or noise do not connect the digit to the edge.
    for threshold in _INK_THRESHOLDS:
        ink = np.asarray(darkness > max(threshold * max_darkness, _MIN_CONTRAST / 2))
        if not _get_border_pixels(_select_digit_components(ink)).any():
            break
    return ink


def _is_ink_light(gray: Array) -> bool:
    """Return whether the ink is lighter than the background, by center-weighted contrast skew."""
    centrality = _compute_centrality(gray)
    lightness = 0.0
    for side in _COARSE_SIDES:  # for thick strokes, then thin ones
        background = ndimage.median_filter(_resize_image(gray, side, side), 7, mode="nearest")
        contrast = gray - _resize_image(background, *gray.shape)
        lightness += side * float(np.sum(contrast * contrast * contrast * centrality))
    return lightness > 0


def _select_digit_components(ink: BoolArray) -> BoolArray:
    """Return the main connected component and related strokes, without noise or page edges."""
    components = np.empty(ink.shape, dtype=np.int32)
    bridged = ndimage.maximum_filter(ink, int(_MAX_GAP_FRACTION * max(ink.shape)) | 1)
    ndimage.label(bridged, np.ones((3, 3)), output=components)
    components *= ink
    areas = np.bincount(components[ink]).astype(np.float64)
    weights = np.bincount(components[ink], _compute_centrality(ink)[ink] + _MIN_CENTRALITY).astype(
        np.float64
    )
    for measure in (areas, weights):
        measure[_get_border_pixels(components)] *= _EDGE_WEIGHT
    main_label = int(weights.argmax())
    radius = _NEAR_RADIUS_FRACTION * max(crop_to_ink(components == main_label).shape)
    near_labels = np.unique(
        components[ink & ndimage.maximum_filter(components == main_label, int(2 * radius) | 1)]
    )
    is_selected = weights >= _MIN_FAR_WEIGHT_FRACTION * weights[main_label]
    is_selected[near_labels] |= areas[near_labels] >= _MIN_NEAR_AREA_FRACTION * areas[main_label]
    return np.asarray(is_selected[components])


def _fit_small_image(ink: Array) -> BoolArray:
    """Upscale a low-resolution digit before thresholding, which keeps thin strokes connected."""
    digit = ink[_find_bounding_box(ink > ink.max() / 4)]
    row_matrix, column_matrix = (
        _create_upscaling_matrix(size, max(digit.shape)) for size in digit.shape
    )
    upscaled = row_matrix @ digit @ column_matrix.T
    return np.asarray(upscaled > _SMALL_IMAGE_THRESHOLD * upscaled.max())


@lru_cache(maxsize=SIDE * SIDE)
def _create_upscaling_matrix(size: int, max_size: int) -> Array:
    """Return the (32, size) matrix that upscales and centers one axis, with zero padding."""
    return _create_resampling_matrix(size + 2, step=max_size / _DIGIT_SIZE_CELLS)[:, 1:-1]


def _fit_to_grid(ink: BoolArray) -> BoolArray:
    """Crop, scale and center `ink` on the grid, dilating strokes to `_MIN_STROKE_WIDTH_CELLS`."""
    ink = crop_to_ink(ink)
    zoom = _DIGIT_SIZE_CELLS * _SUPERSAMPLING / max(ink.shape)
    height, width = (max(1, round(side * zoom)) for side in ink.shape)
    top = (SIDE * _SUPERSAMPLING - height) // 2
    left = (SIDE * _SUPERSAMPLING - width) // 2
    supersampled = np.zeros((SIDE * _SUPERSAMPLING, SIDE * _SUPERSAMPLING), dtype=np.bool_)
    coverage = _resize_image(ink.astype(np.float32), height, width)
    supersampled[top : top + height, left : left + width] = coverage > min(0.5, zoom / 4)
    perimeter = int(np.count_nonzero(supersampled & ~ndimage.binary_erosion(supersampled)))
    stroke_width = 2 * int(np.count_nonzero(supersampled)) / max(1, perimeter)
    ink_distances = np.asarray(ndimage.distance_transform_edt(~supersampled), dtype=np.float64)
    dilated = ink_distances <= max(0, (_MIN_STROKE_WIDTH_CELLS * _SUPERSAMPLING - stroke_width) / 2)
    return np.asarray(
        dilated.reshape(SIDE, _SUPERSAMPLING, SIDE, _SUPERSAMPLING).mean(axis=(1, 3)) >= 0.5
    )
