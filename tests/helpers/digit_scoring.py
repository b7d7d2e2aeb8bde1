"""Scores bitmaps with the app's default parameters."""

import numpy as np

from knn_gui.core.bitmap import pack_bitmaps
from knn_gui.core.inspection.novelty_detection import is_novel
from knn_gui.core.neighbors.query import predict_queries
from knn_gui.core.parameters import KNNParameters


def predict_bitmaps(model, bitmaps):
    return predict_queries(model, KNNParameters(), pack_bitmaps(np.asarray(bitmaps)))


def get_error_mask(query_results, labels):
    return np.array(
        [
            query_result.prediction.label != label
            for query_result, label in zip(query_results, labels, strict=True)
        ]
    )


def compute_novel_fraction(query_results):
    return np.mean([is_novel(query_result) for query_result in query_results])


def score_dataset(model, dataset):
    """Return the query results for `dataset.X` and a mask of the misclassified examples."""
    query_results = predict_queries(model, KNNParameters(), dataset.X)
    return query_results, get_error_mask(query_results, map(dataset.get_label, range(len(dataset))))
