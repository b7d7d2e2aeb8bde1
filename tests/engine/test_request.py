import weakref

from knn_gui.core.datasets.dataset import Query
from knn_gui.core.parameters import KNNParameters, Metric, VectorizerName
from knn_gui.core.progress import ignore_progress
from knn_gui.engine.request import ModelCache, QueryRequest
from knn_gui.io.builtin import load_builtin


def test_model_cache_shares_vectors_per_vectorizer():
    digits = load_builtin("digits").test
    cache = ModelCache()

    def get_vectors(**params):
        request = QueryRequest(digits, KNNParameters(**params), Query(digits.X[0]))
        return cache.get_model(request.get_model_key(), ignore_progress).vectors

    centered = get_vectors(vectorizer=VectorizerName.CENTERED)
    assert get_vectors(vectorizer=VectorizerName.CENTERED, metric=Metric.COSINE) is centered
    assert get_vectors(vectorizer=VectorizerName.PIXELS).shape == (len(digits), 1024)
    assert get_vectors().shape == (len(digits), 48)


def test_model_caches_share_a_model_only_while_it_is_referenced():
    key = QueryRequest(load_builtin("dating"), KNNParameters(), None).get_model_key()
    cache = ModelCache()
    model_reference = weakref.ref(cache.get_model(key, ignore_progress))
    assert ModelCache().get_model(key, ignore_progress) is model_reference()
    del cache
    assert model_reference() is None
