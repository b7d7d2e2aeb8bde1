"""The glossary: untranslated terms and their definitions."""

from knn_gui.i18n import tr_noop

TERMS = {
    tr_noop("Example"): tr_noop(
        "A row, point or picture whose answer is known. That answer is its label."
    ),
    tr_noop("Query"): tr_noop(
        "The new case that you ask about. The answer that it gets is the verdict."
    ),
    tr_noop("Class"): tr_noop("One of the possible labels, such as a digit or a species."),
    "k": tr_noop("How many of the nearest examples, the neighbors, have a say in the verdict."),
    tr_noop("Distance"): tr_noop(
        "How unlike two examples are. Euclidean is the straight line, Manhattan adds up"
        " the differences, Chebyshev takes the largest, and cosine compares directions."
    ),
    tr_noop("Scaling"): tr_noop(
        "Bringing columns to a like range, so that large numbers do not drown out small"
        " ones. Standardizing gives each a mean of 0 and a standard deviation of 1."
    ),
    tr_noop("Vector"): tr_noop(
        "The list of numbers that stands for an example. Each is one dimension."
    ),
    tr_noop("Map"): tr_noop("Every spot, colored by the verdict that a query would get there."),
    tr_noop("Regression"): tr_noop("Predicting a number, as the average of the neighbors' values."),
    tr_noop("Training error"): tr_noop(
        "The share of mistakes on the very examples that vote. It flatters."
    ),
    tr_noop("Validation error"): tr_noop(
        "The share of mistakes on examples that were kept out of the vote. It serves to choose k."
    ),
    tr_noop("Test"): tr_noop("A last measurement, on examples that had no part in any choice."),
    tr_noop("Fold"): tr_noop(
        "One of the equal parts that cross-validation cuts the examples into. Each in "
        "turn is predicted from the others."
    ),
    tr_noop("Hold-out"): tr_noop("One part of the examples, set aside to test on."),
    tr_noop("Seed"): tr_noop("A number that fixes a random shuffle, so that it can be repeated."),
    tr_noop("Baseline"): tr_noop(
        "The error of always answering the largest class, or the mean. A useful model beats it."
    ),
    tr_noop("Balanced error"): tr_noop(
        "The mean of the classes' error rates, in which a rare class counts in full."
    ),
    tr_noop("Confusion matrix"): tr_noop("A count of how often each true class got each verdict."),
    tr_noop("Recall"): tr_noop(
        "Of the examples that truly belong to a class, the share that was found."
    ),
    tr_noop("Precision"): tr_noop("Of the verdicts for a class, the share that was right."),
    tr_noop("Threshold"): tr_noop(
        "The share of the vote that the second of two classes needs to win."
    ),
    tr_noop("ROC curve"): tr_noop(
        "Recall against false alarms, at every threshold. AUC is the area under it: 1 "
        "is perfect, and 0.5 is chance."
    ),
    "RMSE": tr_noop(
        "The root of the mean squared miss: the size of a typical miss, in the label's own unit."
    ),
    tr_noop("Variance"): tr_noop(
        "How much the verdicts change from one sample to the next. Too much of it is overfitting."
    ),
    tr_noop("Bias"): tr_noop(
        "A mistake that every sample makes alike. Too much of it is underfitting."
    ),
    tr_noop("Bayes boundary"): tr_noop(
        "The best boundary that there can be. Its error, the Bayes error, is due to noise alone."
    ),
}
