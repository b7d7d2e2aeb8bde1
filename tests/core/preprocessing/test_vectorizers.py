import numpy as np
import pytest
from scipy import ndimage

from knn_gui.core.bitmap import SIDE, pack_bitmaps, unpack_bitmaps
from knn_gui.core.parameters import VectorizerName
from knn_gui.core.preprocessing.strokes import (
    DIRECTION_FEATURE_COUNT,
    GRID_SIZE,
    get_direction_maps,
)
from knn_gui.core.preprocessing.vectorizers import (
    VECTORIZERS,
    encode_bitmaps,
    extract_features,
    project_features,
)
from knn_gui.io.builtin import load_builtin
from resources.pen import render_strokes

STROKES = VectorizerName.STROKES
CENTERED = VectorizerName.CENTERED
NORMALIZING_VECTORIZERS = [CENTERED, STROKES]
SEVEN = np.array([[0.0, 0.0], [8.0, 0.0], [3.0, 12.0]])


def create_edge_case_bitmaps():
    """Return six bitmaps: blank, full, one corner cell, a row, a column and a diagonal."""
    bitmaps = np.zeros((6, SIDE, SIDE), dtype=bool)
    bitmaps[1] = bitmaps[2, 0, 0] = bitmaps[3, -1] = bitmaps[4, :, 0] = True
    bitmaps[5] = np.eye(SIDE)
    return bitmaps


def normalize_bitmap(name, bitmap):
    return VECTORIZERS[name].normalize_bitmaps(bitmap[np.newaxis])[0]


def compute_direction_maps(bitmap):
    return get_direction_maps(extract_features(STROKES, pack_bitmaps(bitmap[np.newaxis])))[0]


@pytest.fixture(scope="module")
def digits():
    return load_builtin("digits").take(np.arange(300))


@pytest.mark.parametrize("name", VectorizerName)
def test_single_and_batch_vectors_are_equal(name, digits):
    examples = np.concatenate([digits.X, pack_bitmaps(create_edge_case_bitmaps())])
    encoding = encode_bitmaps(name, extract_features(name, examples), np.arange(len(examples)) % 10)
    single_vectors = [
        project_features(encoding.projection, extract_features(name, row[np.newaxis]))
        for row in examples
    ]
    np.testing.assert_array_equal(np.concatenate(single_vectors), encoding.vectors)


@pytest.mark.parametrize("name", VectorizerName)
def test_edge_case_bitmaps_normalize_to_unit_range(name):
    images = VECTORIZERS[name].normalize_bitmaps(create_edge_case_bitmaps())
    assert images.min() >= 0 and images.max() <= 1
    assert images.any(axis=(1, 2)).tolist() == [False, True, True, True, True, True]


@pytest.mark.parametrize("name", [VectorizerName.PIXELS, CENTERED])
def test_vector_equals_image_without_projection(name, digits):
    encoding = encode_bitmaps(name, extract_features(name, digits.X), digits.y)
    images = VECTORIZERS[name].normalize_bitmaps(unpack_bitmaps(digits.X))
    assert encoding.projection is None
    np.testing.assert_array_equal(encoding.vectors.reshape(images.shape), images)


@pytest.mark.parametrize("name", NORMALIZING_VECTORIZERS)
def test_normalization_is_translation_invariant(name):
    first, second = (
        normalize_bitmap(name, render_strokes([SEVEN + corner], 2)) for corner in ([2, 2], [20, 17])
    )
    np.testing.assert_allclose(first, second, atol=1e-4)


@pytest.mark.parametrize("name", NORMALIZING_VECTORIZERS)
def test_normalization_is_nearly_scale_invariant(name):
    small, large = (
        normalize_bitmap(name, render_strokes([SEVEN * zoom + 3.2], 2 * zoom)) for zoom in (1, 2)
    )
    assert np.corrcoef(small.ravel(), large.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("name", NORMALIZING_VECTORIZERS)
@pytest.mark.parametrize("pen_width", [1, 2, 3])
def test_normalization_removes_isolated_speck(name, pen_width):
    seven = SEVEN * 1.5 + 3
    click = np.array([[27.0, 26.0]])
    clean = normalize_bitmap(name, render_strokes([seven], pen_width))
    clicked = normalize_bitmap(name, render_strokes([seven, click], pen_width))
    np.testing.assert_array_equal(clicked, clean)


@pytest.mark.parametrize(
    "strokes",
    [
        pytest.param([[(16, 12), (16, 28)], [(17, 5)]], id="i"),
        pytest.param([[(16, 3), (16, 21)], [(16, 28)]], id="!"),
        pytest.param([[(x, y)] for x in (4, 16, 28) for y in (4, 16, 28)], id="dots"),
    ],
)
def test_normalization_keeps_dots_of_glyph(strokes):
    ink = normalize_bitmap(STROKES, render_strokes(list(map(np.array, strokes)), 2))
    assert ndimage.label(ink > 0.25)[1] == len(strokes)


@pytest.mark.parametrize(("name", "keeps_slant"), [(CENTERED, True), (STROKES, False)])
def test_only_strokes_deskews_and_bar_stays_thin(name, keeps_slant):
    ink = normalize_bitmap(name, render_strokes([np.array([[21.0, 4.0], [11.0, 28.0]])], 3))
    rows, columns = np.nonzero(ink > 0.5)
    assert (abs(np.polyfit(rows, columns, 1)[0]) > 0.4) == keeps_slant
    assert (ink > 0.5).sum(axis=1).max() < len(ink) / 3


@pytest.mark.parametrize(
    ("direction", "row", "column"), [(0, 3, 1), (2, 1, 3), (4, 3, 5), (6, 5, 3)]
)
def test_gradient_points_from_background_to_ink(direction, row, column):
    square = compute_direction_maps(np.ones((SIDE, SIDE), dtype=bool))[direction]
    strongest = np.argwhere(square > 0.9 * square.max()).mean(axis=0)
    np.testing.assert_allclose(strongest, [row, column], atol=1)


def test_direction_maps_match_reference(digits):
    bitmap = unpack_bitmaps(digits.X[0])
    ink = normalize_bitmap(STROKES, bitmap).astype(np.float64)
    dy = ndimage.sobel(ink, 0)
    dx = ndimage.sobel(ink, 1)
    expected = np.zeros((8, GRID_SIZE, GRID_SIZE))
    for row, column in np.ndindex(len(ink) - 2, len(ink) - 2):
        gradient = dx[row + 1, column + 1], dy[row + 1, column + 1]
        pair = (int(np.arctan2(*gradient[::-1]) // (np.pi / 4)) + np.arange(2)) % 8
        components = np.linalg.solve([np.cos(pair * np.pi / 4), np.sin(pair * np.pi / 4)], gradient)
        positions = (np.array([[row], [column]]) + 1.5) * GRID_SIZE / len(ink)
        pooling_weights = np.exp(-2 * (positions - np.arange(GRID_SIZE) - 0.5) ** 2)
        expected[pair] += np.abs(components)[:, None, None] * np.outer(*pooling_weights)
    np.testing.assert_allclose(
        compute_direction_maps(bitmap), np.sqrt(expected / expected.sum()), atol=1 / 255
    )


def test_curvature_features_match_reference(digits):
    ink = normalize_bitmap(STROKES, unpack_bitmaps(digits.X[0])).astype(np.float64)
    ink = ndimage.gaussian_filter(ink, 1.5, mode="constant")
    sums = np.zeros((3, GRID_SIZE, GRID_SIZE))
    weights = np.zeros((GRID_SIZE, GRID_SIZE))
    for row, column in np.ndindex(len(ink) - 2, len(ink) - 2):
        patch = ink[row : row + 3, column : column + 3]
        xx = patch[1] @ [1, -2, 1]
        yy = patch[:, 1] @ [1, -2, 1]
        xy = [-0.5, 0, 0.5] @ patch @ [-0.5, 0, 0.5]
        low, high = np.linalg.eigvalsh([[xx, xy], [xy, yy]])
        curvature_type = 0 if high < 0 else 1 if low > 0 else 2  # maximum, minimum or saddle
        positions = (np.array([[row], [column]]) + 1.5) * GRID_SIZE / len(ink)
        pooling_weights = np.outer(*np.exp(-2 * (positions - np.arange(GRID_SIZE) - 0.5) ** 2))
        sums[curvature_type] += min(abs(low), abs(high)) * pooling_weights
        weights += pooling_weights
    actual = extract_features(STROKES, digits.X[:1])[0, DIRECTION_FEATURE_COUNT:]
    np.testing.assert_allclose(actual, 400 * np.sqrt(sums / weights).ravel(), atol=1)


@pytest.mark.parametrize(
    ("rows", "classes"), [(1, 1), (2, 1), (2, 2), (40, 1), (40, 2), (300, 150), (300, 300)]
)
def test_projection_has_full_rank_for_any_train_set(rows, classes, digits):
    features = extract_features(STROKES, digits.X)
    encoding = encode_bitmaps(STROKES, features[:rows], np.arange(rows) % classes)
    vectors = project_features(encoding.projection, features)
    assert vectors.dtype == np.float32
    assert np.linalg.matrix_rank(vectors) == vectors.shape[1] == 48
    assert len(np.unique(vectors, axis=0)) == len(digits)
    assert 0.3 < np.linalg.norm(encoding.vectors, axis=1).mean() < 1.1


@pytest.mark.parametrize("rows", [[0], [0, 0, 0], [1, 1], [0, 1, 2, 3, 4, 5]])
def test_projection_is_finite_for_edge_case_bitmaps(rows):
    features = extract_features(STROKES, pack_bitmaps(create_edge_case_bitmaps()))
    encoding = encode_bitmaps(STROKES, features[rows], np.arange(len(rows)) % 2)
    assert np.isfinite(project_features(encoding.projection, features)).all()
