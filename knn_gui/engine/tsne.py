"""Background t-SNE embedding of a page's training set and of its current query."""

from dataclasses import dataclass, field
from typing import NamedTuple

from PySide6.QtCore import QObject

from knn_gui.core.array_types import FloatArray
from knn_gui.core.inspection.tsne import TSNEEmbedding, fit_tsne, interpolate_position
from knn_gui.core.neighbors.model import KNNModel
from knn_gui.core.neighbors.query import QueryResult
from knn_gui.core.progress import ProgressCallback
from knn_gui.engine.async_result import AsyncResult
from knn_gui.engine.pages.controller import PageController
from knn_gui.engine.tasks import IMMEDIATE, Schedule

MAX_EMBEDDED_NEIGHBORS = 50


@dataclass(frozen=True, eq=False)
class QueryEmbedding:
    """The coordinates of one query and its nearest neighbors in a t-SNE embedding."""

    query_result: QueryResult
    embedding: TSNEEmbedding
    query_point: FloatArray  # (2,)
    neighbor_points: FloatArray  # (at most MAX_EMBEDDED_NEIGHBORS, 2)


@dataclass(frozen=True)
class _FitRequest:
    model: KNNModel
    initial_embedding: TSNEEmbedding | None = field(compare=False)

    def fit_embedding(self, progress: ProgressCallback) -> TSNEEmbedding:
        return fit_tsne(self.model, self.initial_embedding, progress)


class _QueryRequest(NamedTuple):
    query_result: QueryResult
    embedding: TSNEEmbedding

    def embed_query(self, progress: ProgressCallback) -> QueryEmbedding:
        """Interpolate the query's position from its nearest neighbors in the original space.

        The lines to those neighbors then show where the embedding distorts distances.
        """
        query_result, embedding = self
        neighbor_slice = slice(min(query_result.neighbor_count, MAX_EMBEDDED_NEIGHBORS))
        # At least 5 anchors: with a single one, the query would be drawn on top of it.
        anchor_slice = slice(max(neighbor_slice.stop, 5))
        points = embedding.embed_examples(query_result.indices[anchor_slice])
        query_point = interpolate_position(points, query_result.distances[anchor_slice])
        return QueryEmbedding(query_result, embedding, query_point, points[neighbor_slice])


class TSNEController(QObject):
    """The embedding of one page. Only `update_embedding` starts work, so hidden views cost none."""

    def __init__(self, controller: PageController) -> None:
        super().__init__(controller)
        self._controller = controller
        self.embedding = AsyncResult(controller.tasks, _FitRequest.fit_embedding, IMMEDIATE)
        self.query_embedding = AsyncResult(
            controller.tasks, _QueryRequest.embed_query, Schedule(None, interrupt=False)
        )
        self.embedding.finished.connect(self.update_embedding)

    @classmethod
    def get_instance(cls, controller: PageController) -> TSNEController:
        """Return the instance that belongs to `controller`, creating it on first use."""
        return controller.findChild(cls) or cls(controller)

    def update_embedding(self) -> None:
        """Bring both embeddings up to date with the page's result."""
        result = self._controller.result
        if result and result.model:
            previous = self.embedding.value
            if previous and not previous.model.dataset.is_version_of(result.model.dataset):
                self.embedding.set_input(None)
            self.embedding.set_input(_FitRequest(result.model, self.embedding.value))
        embedding = self.embedding.value
        query_result = self._controller.query_result
        request = None
        if query_result and embedding and embedding.model is query_result.model:
            request = _QueryRequest(query_result, embedding)
        self.query_embedding.set_input(request)
