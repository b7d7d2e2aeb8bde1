"""What a page displays, apart from its dataset, parameters and query.

`io/lesson/view.py` maps each field to its stored key.
"""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from itertools import islice

from knn_gui.core.bitmap import DEFAULT_PEN_WIDTH
from knn_gui.core.datasets.dataset import Dataset
from knn_gui.core.datasets.generators import SamplingParameters
from knn_gui.core.inspection.prototype_selection import SelectionMethod
from knn_gui.core.model_selection.splits import DEFAULT_FOLD_COUNT, SplitMethod
from knn_gui.core.neighbors.prediction import get_binary_classes

MAX_FOLDS = 1000
MAX_HOLDOUT_PERCENT = 90
MAX_SPLIT_SEED = 9999
MAX_NOISE_COLUMNS = 100


class PanelName(StrEnum):
    NEIGHBORS = "neighbors"
    EXPLANATION = "why"
    STEPS = "steps"
    EVALUATION = "accuracy"
    DATA = "data"


class Step(IntEnum):
    """The steps of the algorithm, in the order of the Steps panel."""

    VECTORIZE = 0
    MEASURE = 1
    SORT = 2
    KEEP = 3
    COUNT = 4
    DECIDE = 5


class ChartType(StrEnum):
    K = "k"
    LEARNING = "learning"
    COLUMNS = "columns"
    THRESHOLD = "threshold"


class EvaluationStage(IntEnum):
    """How far the user has requested evaluation of the current dataset, parameters and split."""

    NONE = 0  # only fast evaluations start automatically
    VALIDATION = 1
    TEST = 2


@dataclass(frozen=True)
class EvaluationViewState:
    show_input: bool = False  # the input stays visible beside the panel
    chart: ChartType = ChartType.K
    stage: EvaluationStage = EvaluationStage.NONE
    include_large_k: bool = False  # extend the curve to k = the training set size
    show_split: bool = False
    seed: int = 0
    has_custom_split: bool = False  # if false, the default split replaces the fields below
    method: SplitMethod = SplitMethod.FOLDS
    fold_count: int = DEFAULT_FOLD_COUNT
    holdout_percent: int = 10
    in_order: bool = False


@dataclass(frozen=True)
class PlotViewState:
    """The zoom and pan of a scatter plot. It applies only while these two columns are plotted."""

    x_column: int | None = None
    y_column: int | None = None
    center_x: float = 0.0  # in data units, as are the fields below
    center_y: float = 0.0
    width: float = 1.0
    height: float = 1.0


@dataclass(frozen=True)
class TableViewState:
    show_noise_tools: bool = False  # the noise slider and the distance histogram
    noise_column_count: int = 0

    @property
    def has_visible_noise_tools(self) -> bool:
        """Whether the noise tools are visible, as they always are while noise columns exist."""
        return self.show_noise_tools or self.noise_column_count > 0


@dataclass(frozen=True)
class PlaygroundViewState:
    sampling: SamplingParameters = SamplingParameters()
    show_bayes_boundary: bool = False  # for regression, the true function
    show_resamples: bool = False  # the boundaries or fits of other samples of the preset
    selection_method: SelectionMethod = SelectionMethod.NONE
    selection_step: int = 0  # the number of steps played


@dataclass(frozen=True)
class ViewState:
    """The active panel, and the state of a page's toggles and tools."""

    panel: PanelName = PanelName.NEIGHBORS
    hide_prediction: bool = False
    show_advanced_params: bool = False
    show_k_strip: bool = False
    step: Step = Step.VECTORIZE
    expand_steps: bool = False  # the Steps panel hides the input
    show_features: bool = False
    pen_width: float = DEFAULT_PEN_WIDTH
    x_column: int | None = None  # the plotted columns; None until the user chooses
    y_column: int | None = None
    show_regions: bool = False
    zoom_to_neighbors: bool = False
    follow_pointer: bool = False  # the query follows the mouse pointer
    input_fraction: float = 0.46  # the input's fraction of the page width
    evaluation: EvaluationViewState = EvaluationViewState()
    plot: PlotViewState = PlotViewState()
    table: TableViewState = TableViewState()
    playground: PlaygroundViewState = PlaygroundViewState()
    show_tsne: bool = False


def get_plotted_columns(dataset: Dataset, view: ViewState) -> tuple[int, int]:
    """Return the x and y column indices. The default is the first two numeric columns."""
    numeric = (index for index, column in enumerate(dataset.columns) if not column.is_category)
    defaults = list(dict.fromkeys([*islice(numeric, 2), 0, 1]))
    x_column = defaults[0] if view.x_column is None else view.x_column
    y_column = defaults[1] if view.y_column is None else view.y_column
    last_column = max(0, len(dataset.columns) - 1)
    return min(x_column, last_column), min(y_column, last_column)


def list_charts(dataset: Dataset) -> list[ChartType]:
    """Return the chart types that apply to `dataset`."""
    charts = [ChartType.K, ChartType.LEARNING]
    if len(dataset.columns) > 1:
        charts.append(ChartType.COLUMNS)
    if get_binary_classes(dataset):
        charts.append(ChartType.THRESHOLD)
    return charts


def get_chart(dataset: Dataset, view: EvaluationViewState) -> ChartType:
    """Return the selected chart, or the default if that does not apply to `dataset`."""
    return view.chart if view.chart in list_charts(dataset) else ChartType.K
