import numpy as np
import pytest

from knn_gui.core.bitmap import pack_bitmaps
from knn_gui.core.datasets.dataset import Dataset, DatasetType
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.query import iter_predictions, predict_query
from knn_gui.core.parameters import KNNParameters, ScalingMethod, VectorizerName
from tests.helpers import reference
from tests.helpers.strategies import create_table

TOY_DATASET = create_table([[1, 1.1], [1, 1], [0, 0], [0, 0.1]], [0, 0, 1, 1])


def predict_toy_query(query, k=3, count=0, excluded=()):
    params = KNNParameters(k=k, scale=ScalingMethod.NONE)
    return predict_query(
        KNNModel(TOY_DATASET, params), params, np.array(query, dtype=float), count, excluded
    )


def test_toy_query_matches_book_example():
    result = predict_toy_query([0.85, 1], count=30)
    assert result.indices.tolist() == [1, 0, 3, 2]
    assert result.distances == pytest.approx([0.150, 0.180, 1.238, 1.312], abs=5e-4)
    assert (result.prediction.label, result.prediction.get_tally()) == ("a", [(0, 2), (1, 1)])
    assert not result.prediction.is_tied
    assert not result.is_boundary_tied


def test_query_result_reports_ties():
    assert predict_toy_query([0, 0.05], k=1, count=2).is_boundary_tied
    tied = predict_toy_query([0, 0], k=4)
    assert tied.prediction.is_tied
    assert (tied.prediction.label, tied.prediction.get_tally()) == ("b", [(1, 2), (0, 2)])


def test_excluding_neighbors_changes_vote_and_reduces_k():
    result = predict_toy_query([0.85, 1], excluded=[0, 1])
    assert result.prediction.label == "b"
    assert result.neighbor_count == 2
    assert result.indices.tolist() == [3, 2]


def test_blank_field_excludes_its_column():
    rng = np.random.default_rng(0)
    dataset = create_table(rng.random((50, 3)))
    queries = rng.random((40, 3))
    queries[rng.random(queries.shape) < 0.4] = np.nan
    query_results = dict(iter_predictions(dataset, KNNParameters(), queries))
    for position, query in enumerate(queries):
        blank_columns = np.flatnonzero(np.isnan(query))
        if len(blank_columns) == 3:
            assert query_results[position] is None
            continue
        assert [query_results[position].prediction.winner] == reference.predict_labels(
            dataset.X, dataset.y, [query], scale="minmax", excluded_columns=blank_columns
        )


def test_blank_bitmap_has_no_prediction():
    bitmaps = pack_bitmaps(np.random.default_rng(0).random((3, 32, 32)) < [[[0.3]], [[0.3]], [[0]]])
    dataset = Dataset(
        "generated", bitmaps[:2], np.arange(2), ("a", "b"), dataset_type=DatasetType.BITMAPS
    )
    query_results = dict(
        iter_predictions(dataset, KNNParameters(k=1, vectorizer=VectorizerName.PIXELS), bitmaps)
    )
    assert query_results[0].prediction.label == "a"
    assert query_results[1].prediction.label == "b"
    assert query_results[2] is None


def test_progress_is_monotonic_over_missing_value_patterns():
    rng = np.random.default_rng(0)
    queries = np.where(np.eye(3), np.nan, 0.5)
    progress_values = []
    list(
        iter_predictions(
            create_table(rng.random((50, 3))), KNNParameters(), queries, progress_values.append
        )
    )
    assert progress_values == sorted(progress_values)
    assert progress_values[-1] == pytest.approx(2 / 3)
