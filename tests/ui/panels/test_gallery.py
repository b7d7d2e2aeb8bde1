from knn_gui.engine.document import Document
from knn_gui.ui.panels.data.gallery import GalleryPanel
from tests.helpers.driver import wait_until


def test_gallery_shown_before_digits_load_lists_them_afterwards(app, qtbot):
    document = Document(app.window, app.window.tasks)
    panel = GalleryPanel(document.digits, app.window.messages, lambda: None)
    qtbot.addWidget(panel)
    panel.show()
    document.digits.start()
    wait_until(lambda: len(panel.example_list.listing))
    assert len(panel.example_list.listing) == len(document.digits.dataset)
    panel.hide()
    document.close()
