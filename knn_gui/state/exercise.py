"""A scene's question or task. It is pure data, so opening a lesson never executes code."""

import re
from dataclasses import dataclass
from enum import StrEnum, auto

MAX_CHOICES = MAX_CHECKS = 4
INITIAL_VALUE_SUFFIX = "_before"  # e.g. {error_before} is the error in the scene's initial state

PLACEHOLDER_PATTERN = re.compile(r"\{([a-z_]+)\}")


class Quantity(StrEnum):
    """A live value that a check can test, or that a text can include as a {placeholder}."""

    K = auto()
    PREDICTION = "verdict"
    TRUE_LABEL = "truth"
    VOTES = auto()
    NEIGHBOR_COUNT = "voters"
    VOTE_MARGIN = "lead"
    DISTANCE = auto()
    DISTANCE_RATIO = auto()
    TOP_COLUMN = auto()
    TOP_FRACTION = "top_share"
    METRIC = auto()
    WEIGHTS = auto()
    SCALING = auto()
    VECTORIZER = auto()
    THRESHOLD = auto()
    DATA = auto()
    LABEL = auto()
    EXAMPLES = auto()
    COLUMNS = auto()
    DIMENSIONS = auto()
    NOISE_COLUMNS = auto()
    SAMPLE = auto()
    PANEL = auto()
    STEP = auto()
    CHART = auto()
    DECISION_REGIONS = "map"
    BAYES_BOUNDARY = auto()
    RESAMPLES = "fresh_samples"
    FOLDS = auto()
    SEED = auto()
    ERROR = auto()
    TRAINING_ERROR = auto()
    BASELINE_ERROR = auto()
    BAYES_ERROR = auto()
    BEST_K = auto()
    BEST_ERROR = auto()
    TEST_ERROR = auto()
    RECALL = auto()
    PRECISION = auto()


class Control(StrEnum):
    """A UI control that an exercise can highlight."""

    NONE = auto()
    K = auto()
    PLOT = auto()
    GRID = auto()
    METRIC = auto()
    WEIGHTS = auto()
    SCALING = auto()
    COLUMN_SWITCHES = auto()
    CENTERED = auto()
    STROKES = auto()
    SAMPLE = auto()
    DECISION_REGIONS = "map"
    EXPLANATION = "why"
    STEP_FORWARD = auto()
    EVALUATION = "accuracy"
    DATA = auto()
    POINTS = auto()
    RESAMPLE = "draw_again"
    BAYES_BOUNDARY = auto()
    RESAMPLES = "fresh_samples"
    NOISE_COLUMNS = auto()
    COLUMNS_CHART = auto()
    THRESHOLD = auto()
    FOLDS = auto()
    SEED = auto()
    TEST = auto()
    FILE_MENU = auto()


class Relation(StrEnum):
    IS = auto()
    IS_NOT = auto()
    AT_LEAST = auto()
    AT_MOST = auto()


@dataclass(frozen=True)
class Check:
    quantity: Quantity
    relation: Relation
    target: str  # a number, a string, or a {placeholder} for another quantity
    hint: str = ""  # shown while this is the first check that fails


@dataclass(frozen=True)
class Choice:
    text: str
    feedback: str = ""  # shown when this choice is selected and is incorrect
    is_correct: bool = False


@dataclass(frozen=True)
class Exercise:
    """A multiple-choice question (`choices`), or a task whose `checks` must all pass."""

    prompt: str
    explanation: str = ""  # shown after the exercise is solved
    choices: tuple[Choice, ...] = ()
    checks: tuple[Check, ...] = ()
    control: Control = Control.NONE

    @property
    def is_solvable(self) -> bool:
        if self.choices:
            return not self.checks and any(choice.is_correct for choice in self.choices)
        return bool(self.checks)

    def get_value_names(self) -> set[str]:
        """Return the names of the checked quantities and of the placeholders in its texts."""
        texts = [self.prompt, self.explanation, *(item.feedback for item in self.choices)]
        texts += [text for item in self.checks for text in (item.target, item.hint)]
        return {
            *PLACEHOLDER_PATTERN.findall(" ".join(texts)),
            *(item.quantity for item in self.checks),
        }

    def find_unknown_names(self) -> list[str]:
        return sorted(name for name in self.get_value_names() if find_quantity(name) is None)


@dataclass(frozen=True)
class Progress:
    """A student's progress on an exercise."""

    answers: tuple[int, ...] = ()  # indices of the selected choices, the latest last
    is_solved: bool = False
    explanation: str = ""  # with the live values from when it was solved


def find_quantity(name: str) -> Quantity | None:
    """Return the quantity for `name`, which may end in `INITIAL_VALUE_SUFFIX`, or None."""
    return next(
        (quantity for quantity in Quantity if name in (quantity, quantity + INITIAL_VALUE_SUFFIX)),
        None,
    )
