"""Named commands: pure functions from one `PageState` or `Lesson` to the next."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Concatenate


@dataclass(frozen=True)
class Command[State]:
    name: str  # the function's name
    undo_text: str  # untranslated, for the Edit menu; "" if the command is not undoable
    apply: Callable[[State], State]


class define_command:
    """Decorate `function(state, *args)` so that `function(*args)` returns a `Command`."""

    def __init__(self, undo_text: str = "") -> None:
        self._undo_text = undo_text

    def __call__[State, **Arguments](
        self, function: Callable[Concatenate[State, Arguments], State]
    ) -> Callable[Arguments, Command[State]]:
        @wraps(function)
        def create_command(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Command[State]:
            return Command(
                function.__name__, self._undo_text, lambda state: function(state, *args, **kwargs)
            )

        return create_command
