"""The exception whose message is shown to the user."""


class InputError(Exception):
    """Invalid user input. The message states the cause and, for a file, the location."""
