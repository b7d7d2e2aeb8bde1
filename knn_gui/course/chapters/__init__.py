"""The chapters of the built-in course. Each is a lesson, generated in the current language."""

from importlib import import_module
from typing import NamedTuple

from knn_gui.i18n import tr_noop
from knn_gui.state.scene import Scene


class Chapter(NamedTuple):
    name: str  # the module name, imported on demand; also the key for stored progress
    title: str
    summary: str
    scene_count: int

    def create_scenes(self) -> tuple[Scene, ...]:
        return tuple(import_module(f"{__name__}.{self.name}").create_scenes())


CHAPTERS = (
    Chapter("vote", tr_noop("The vote"), tr_noop("How the nearest examples decide"), 5),
    Chapter("distance", tr_noop("Distance"), tr_noop("What “near” means"), 5),
    Chapter("scaling", tr_noop("Scaling"), tr_noop("Why large numbers drown out small ones"), 4),
    Chapter("images", tr_noop("Images as vectors"), tr_noop("How a drawing becomes numbers"), 5),
    Chapter("choosing_k", tr_noop("Choosing k"), tr_noop("Too few neighbors, and too many"), 5),
    Chapter("testing", tr_noop("Honest testing"), tr_noop("How often it is really right"), 5),
    Chapter("bias", tr_noop("Bias and variance"), tr_noop("Two ways to be wrong"), 5),
    Chapter("regression", tr_noop("Regression"), tr_noop("Predicting a number"), 5),
    Chapter("dimensions", tr_noop("Many dimensions"), tr_noop("When everything is far away"), 4),
    Chapter("imbalance", tr_noop("Rare classes"), tr_noop("When a low error hides a failure"), 4),
    Chapter(
        "own_data", tr_noop("Your own data"), tr_noop("From a table to an answer you can trust"), 5
    ),
)
