import gc
import weakref

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication


@pytest.fixture
def _disable_garbage_collection():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("_disable_garbage_collection")
@pytest.mark.parametrize("page_name", ["table", "playground"])
def test_leaving_course_frees_models_without_garbage_collection(app, page_name):
    app.window.course.start()
    app.wait_until_idle()
    app.switch_page(page_name)
    model_reference = weakref.ref(app.controller.result.model)
    app.window.course.request_close()
    app.wait_until_idle()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert app.document is app.user_document
    assert model_reference() is None
