"""English and Chinese keywords that classify column names and cell values."""

import re
import unicodedata
from functools import lru_cache

# Exports append these suffixes to column names whose role would be inferred incorrectly.
LABEL_SUFFIX = " (label)"
TARGET_SUFFIX = " (target)"  # regression target
CATEGORY_SUFFIX = " (category)"

CLASS_RANK = 1  # label rank of a name such as "class", which a feature can also have


def _split_keywords(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LABELS = _split_keywords("label labels target 标签 標籤")
_CLASSES = _split_keywords("class classes species 类别 類別 分类 分類 种类 種類 品种 品種 物种")
_LABEL_TOKENS = _LABELS | _CLASSES | _split_keywords("name id true")
_OUTCOMES = _split_keywords(
    """outcome result response decision diagnosis prognosis disease stroke diabetes death died
    survived survival alive purchased purchase buy buys bought clicked subscribed churn churned
    exited attrition default defaulted fraud spam approved approval admit admitted accepted passed
    failure satisfaction play tomorrow canceled cancelled converted readmitted turnover cancer
    malignant poisonous edible sentiment label target 结果 結果 诊断 診斷"""
)
_TYPE_WORDS = _CLASSES | _split_keywords(
    """type subtype subclass kind category variety group status grade quality rating range risk
    classification 类型 等级"""
)
_TARGETS = _split_keywords(
    "price cost salary wage charges sales profit revenue value medv mpg 价格 房价 销量"
)
_ATTRIBUTES = _split_keywords(
    "sex gender race married marital country region state city location embarked 性别 性別 地区"
)
_MEASUREMENTS = _split_keywords(
    """age year month week day hour minute second time duration size length width height depth
    radius diameter distance mile area volume weight mass speed angle temp temperature pressure
    humidity dose dosage concentration frequency wavelength voltage price cost income salary amount
    count score percent rate experience mm cm km mg kg ml"""
)
_CHINESE_MEASUREMENT = re.compile(
    r"年龄|年份|时间|身高|体重|距离|面积|价格|收入|分数|成绩|[度率量]$"
)
_VARIABLE = re.compile(r"(?![in]$)[a-z]\d*", re.IGNORECASE)  # i and n are row indices
_IDS = _split_keywords("id uid uuid rowid 序号 序號 编号 編號 学号 學號")
_KEYS = _split_keywords("no nr num number code")
_INDEX_NAMES = _split_keywords(
    "index idx row rowno rownames rownumber serial serialno unnamed0 sample obs case name title "
    "姓名 名称 名稱"
)
_COMMENT_NAMES = _split_keywords(
    "note notes comment comments remark remarks description 备注 備註 说明 說明"
)
_TOTALS = _split_keywords("total totals grandtotal sum 合计 合計 总计 總計")
_DATE = re.compile(
    r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])(?:\d\d?|[a-zA-Z]{3})\2(?:\d\d){1,2}|\d{4}年.+日)"
    r"(?:[ T]\d.*)?|\d\d?:\d\d:\d\d"
)
_MISSING = re.compile(
    r"|[-–—?.]+|n\.?/?a\.?|<na>|nan|null|none|missing|无|缺失|#n/a|#[a-z/0]+[!?]",
    re.IGNORECASE,
)


def fold_text(text: str) -> str:
    """Return a comparison key that ignores case, character width and whitespace."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def normalize_name(name: str) -> str:
    """Return a comparison key that equates sepal_length, SepalLength and Sepal length."""
    return re.sub(r"[\W_]", "", fold_text(name))


def is_missing(cell: str) -> bool:
    """Return whether `cell` is a missing-value marker in a numeric column."""
    return _MISSING.fullmatch(cell.strip()) is not None


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(cell) is not None


def get_label_rank(name: str) -> int:
    """Return how strongly `name` indicates the label column, from 0 (not at all) to 3."""
    if name.endswith((LABEL_SUFFIX, TARGET_SUFFIX)):
        return CLASS_RANK + 2
    tokens = _split_name(name)
    if not _LABEL_TOKENS.issuperset(tokens):
        return 0
    return CLASS_RANK + 1 if _LABELS.intersection(tokens) else int(bool(_CLASSES & {*tokens}))


def is_outcome_name(name: str) -> bool:
    """Return whether `name` denotes a typical outcome, such as Survived or Loan_Approved."""
    tokens = _split_name(name)
    is_outcome = not _OUTCOMES.isdisjoint(tokens[:1] + tokens[-1:])
    return (is_outcome and not is_measurement_name(name)) or normalize_name(name) == "left"


def is_target_name(name: str) -> bool:
    """Return whether `name` denotes a typical regression target, such as SalePrice."""
    return not _TARGETS.isdisjoint(_split_name(name))


def is_type_name(name: str) -> bool:
    """Return whether `name` suits both a label and a feature, such as type or Loan_Status."""
    return not _TYPE_WORDS.isdisjoint(_split_name(name)[-1:]) and not is_attribute_name(name)


def is_attribute_name(name: str) -> bool:
    """Return whether `name` denotes a typical categorical feature, such as Gender."""
    return not _ATTRIBUTES.isdisjoint(_split_name(name))


def is_measurement_name(name: str) -> bool:
    """Return whether `name` denotes a quantity, such as Age or dose_mg."""
    tokens = {form for token in _split_name(name) for form in (token, token.removesuffix("s"))}
    return bool(tokens & _MEASUREMENTS or _CHINESE_MEASUREMENT.search(name))


def is_variable_name(name: str) -> bool:
    """Return whether `name` is one letter with optional digits, such as x or t2."""
    return _VARIABLE.fullmatch(name) is not None


def is_id_name(name: str) -> bool:
    return normalize_name(name) in _IDS


def has_id_token(name: str) -> bool:
    """Return whether `name` contains an ID token, as customer_id does. Its values may repeat."""
    return not _IDS.isdisjoint(_split_name(name))


def is_key_name(name: str) -> bool:
    """Return whether `name` indicates an ID column, provided that its values are mostly unique."""
    tokens = _split_name(name)
    return (
        not tokens
        or tokens[-1] in _KEYS
        or has_id_token(name)
        or normalize_name(name) in _INDEX_NAMES
    )


def is_similar_name(first: str, second: str) -> bool:
    """Return whether the names share a 4-character token prefix, or one contains the other."""
    prefixes = [{token[:4] for token in _split_name(name)} for name in (first, second)]
    shorter, longer = sorted((normalize_name(first), normalize_name(second)), key=len)
    return bool(prefixes[0] & prefixes[1]) or (len(shorter) > 1 and shorter in longer)


def is_comment_name(name: str) -> bool:
    return normalize_name(name) in _COMMENT_NAMES


def is_total_label(cell: str) -> bool:
    return normalize_name(cell) in _TOTALS


@lru_cache(maxsize=10_000)
def _split_name(name: str) -> list[str]:
    return [fold_text(token) for token in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name) if token]
