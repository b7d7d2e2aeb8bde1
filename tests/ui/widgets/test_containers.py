from PySide6.QtWidgets import QPushButton, QWidget

from knn_gui.ui.widgets.containers import WrappingRow


def test_wrapping_row_uses_two_rows_only_while_too_narrow(qtbot):
    left = QPushButton("Left button")
    right = QPushButton("Right button")
    parent = QWidget()
    qtbot.addWidget(parent)
    row = WrappingRow(left, right)
    row.setParent(parent)
    parent.show()
    combined_width = left.minimumSizeHint().width() + right.minimumSizeHint().width()

    row.resize(combined_width - 10, 100)
    qtbot.waitUntil(lambda: right.y() > left.geometry().bottom())
    assert right.width() >= right.minimumSizeHint().width()

    row.resize(combined_width + 50, 100)
    qtbot.waitUntil(lambda: right.y() == left.y())
    assert right.geometry().right() == row.width() - 1
