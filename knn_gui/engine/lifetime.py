"""Release of the Python state of deleted Qt objects."""

from PySide6.QtCore import QObject


def clear_attributes_on_destroy(instance: QObject) -> None:
    """Delete the attributes of `instance` when Qt destroys it.

    Use for an object in a reference cycle, which would otherwise retain its models and datasets
    until the next full garbage collection.
    """
    attributes = vars(instance)
    instance.destroyed.connect(lambda: attributes.clear())
