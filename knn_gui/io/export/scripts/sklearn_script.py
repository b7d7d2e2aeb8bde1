"""Generator for a k-nearest neighbors script that uses scikit-learn."""

from knn_gui.core.errors import InputError
from knn_gui.core.parameters import Metric, ScalingMethod, TieRule, Weighting
from knn_gui.i18n import tr
from knn_gui.io.export.scripts import common
from knn_gui.io.export.scripts.common import Lines
from knn_gui.io.export.scripts.problem import ScriptInputs

_SCALERS = {ScalingMethod.MINMAX: "MinMaxScaler", ScalingMethod.STANDARD: "StandardScaler"}
# One-hot weight per metric that gives the same distance between categories as the app.
_ONE_HOT_WEIGHTS = {
    Metric.EUCLIDEAN: "0.5**0.5",
    Metric.MANHATTAN: "0.5",
    Metric.CHEBYSHEV: "1",
    Metric.COSINE: "0.5**0.5",
}
_TIE_RULE_DESCRIPTIONS = {
    TieRule.ALL: "counts them all",
    TieRule.BOOK: "takes the earlier",
    TieRule.SKLEARN: "takes the earlier",
}


def generate_imports(inputs: ScriptInputs) -> list[str]:
    preprocessing = sorted(
        filter(None, [_get_scaler_name(inputs), "OneHotEncoder" * inputs.has_categories])
    )
    names = {
        "compose": "ColumnTransformer" * inputs.has_categories,
        "impute": "SimpleImputer" * inputs.has_missing_values,
        "neighbors": _get_estimator_name(inputs),
        "preprocessing": ", ".join(preprocessing),
    }
    return [f"from sklearn.{module} import {name}" for module, name in names.items() if name]


def generate_functions(inputs: ScriptInputs) -> list[str]:
    if inputs.has_only_constant_columns:
        raise InputError(tr("scikit-learn needs a column that varies among the training examples."))
    predict_body = [
        *common.generate_column_lines(inputs),
        *_generate_preprocessing_lines(inputs),
        *common.generate_exclusion_lines(inputs),
        *common.wrap_comment(_format_tie_comment(inputs)),
        *_generate_model_lines(inputs),
    ]
    return [common.format_function(common.format_signature(inputs), predict_body)]


def _get_estimator_name(inputs: ScriptInputs) -> str:
    return "KNeighborsRegressor" if inputs.is_regression else "KNeighborsClassifier"


def _get_scaler_name(inputs: ScriptInputs) -> str:
    return _SCALERS.get(inputs.params.scale, "") if inputs.columns else ""


def _generate_preprocessing_lines(inputs: ScriptInputs) -> Lines:
    if inputs.has_missing_values:
        yield 'imputer = SimpleImputer(strategy="median").fit(examples)'
        yield "examples, queries = imputer.transform(examples), imputer.transform(queries)"
    scaler = _get_scaler_name(inputs)
    if inputs.has_categories:
        categories = common.get_category_mask_name(inputs)
        numeric_transformer = f"{scaler}()" if scaler else '"passthrough"'
        yield "# Each category gets a column of its own, weighted as in the window."
        yield f"cells = np.vstack([examples, queries])[:, {categories}]"
        yield "codes = [np.unique(column) for column in cells.T]"
        yield "one_hot = OneHotEncoder(categories=codes, sparse_output=False)"
        yield "scaler = ColumnTransformer("
        yield (
            f'    [("numbers", {numeric_transformer}, ~{categories}),'
            f' ("categories", one_hot, {categories})],'
        )
        yield f'    transformer_weights={{"categories": {_ONE_HOT_WEIGHTS[inputs.params.metric]}}},'
        yield ").fit(examples)"
    elif scaler:
        yield f"scaler = {scaler}().fit(examples)"
    if scaler or inputs.has_categories:
        yield "examples, queries = scaler.transform(examples), scaler.transform(queries)"


def _format_tie_comment(inputs: ScriptInputs) -> str:
    ties = inputs.params.ties
    comment = (
        "Ties can make the results differ from the window's. Of examples that tie for the k-th "
        f"place, scikit-learn takes any, and the window {_TIE_RULE_DESCRIPTIONS[ties]}."
    )
    if ties is TieRule.SKLEARN or inputs.is_regression or inputs.threshold_labels:
        return comment
    return (
        f"{comment} A tied vote goes to the first class here, and there to the class with the "
        "nearest member."
    )


def _generate_model_lines(inputs: ScriptInputs) -> Lines:
    params = inputs.params
    arguments = "n_neighbors=" + ("min(k, len(labels))" if inputs.has_fewer_than_k else "k")
    arguments += f', metric="{params.metric}"' * (params.metric is not Metric.EUCLIDEAN)
    arguments += ', weights="distance"' * (params.weights is Weighting.DISTANCE)
    yield f"model = {_get_estimator_name(inputs)}({arguments})"
    yield "model.fit(examples, labels)"
    if inputs.threshold_labels:
        first, second = inputs.threshold_labels
        yield f"shares = model.predict_proba(queries) @ (model.classes_ == {second})"
        yield f"return np.where(shares >= threshold * (1 - 1e-9), {second}, {first})"
    else:
        yield "return model.predict(queries)"
