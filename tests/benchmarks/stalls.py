"""Measures the longest GUI thread stall during each type of background task, on large data.

python -m tests.benchmarks.stalls
"""

import numpy as np
from PySide6.QtWidgets import QApplication

from knn_gui.app import create_window
from knn_gui.core.model_selection.splits import SplitConfig, SplitMethod
from knn_gui.core.parameters import Metric, VectorizerName
from knn_gui.state.commands.evaluation import set_split
from knn_gui.state.view import EvaluationStage
from knn_gui.ui.pages.table.import_dialog import ImportDialog
from tests.benchmarks import load_bitmaps, load_table
from tests.benchmarks.report import create_temporary_home, print_heading, print_row
from tests.benchmarks.timers import StallMonitor
from tests.helpers.driver import SEVEN_STROKES, WindowDriver, run_event_loop


def write_files(directory):
    import openpyxl
    from PIL import Image, ImageDraw

    rng = np.random.default_rng(0)
    load_table.write_rows(directory / "long.csv", 1_000_000)
    load_table.write_rows(directory / "queries.csv", 10_000)
    load_bitmaps.write_files(directory, 70_000)
    wide = np.column_stack([rng.random((500, 2000)), rng.integers(3, size=500)])
    np.savetxt(directory / "wide.csv", wide, "%.4f," * 2000 + "class%d")
    categories = rng.choice(["北京", "上海", "广州", "深圳"], (1_000_000, 2))
    lines = (f"{index % 977},{town},{kind}\n" for index, (town, kind) in enumerate(categories))
    (directory / "words.csv").write_text("编号值,城市,类别\n" + "".join(lines), "gbk")
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for index, values in enumerate(rng.random((100_000, 10)).tolist()):
        sheet.append([*values, "abc"[index % 3]])
    workbook.save(directory / "book.xlsx")
    photo = Image.new("RGB", (8000, 6000), "white")
    ImageDraw.Draw(photo).line([(3000, 1500), (5000, 1500), (3800, 4800)], "black", 200)
    photo.save(directory / "photo.jpg")


def iter_tasks(app, directory):
    """Yield `(name, start)` for each task. Each depends on the state that earlier ones leave."""
    window = app.window
    evaluations = app.document.evaluations

    def create_open_task(name):
        return lambda: window.opener.open_path(directory / name)

    def create_export_task(name, open_dialog):
        open_dialog()
        run_event_loop(0.2)
        dialog = app.find_dialog()
        dialog.reject()
        return lambda: dialog.fileSelected.emit(str(directory / name))

    def create_evaluation_task(split):
        def run_test():
            app.controller.execute(set_split(split))
            evaluations[app.document.active_page].request_stage(EvaluationStage.TEST)

        return run_test

    def create_params_task(**changes):
        return lambda: app.controller.update_params(**changes)

    yield "Open a photo of 48 megapixels", create_open_task("photo.jpg")
    yield "Open 70,000 bitmaps, MNIST as CSV", create_open_task("set.csv")
    yield "Open 70,000 bitmaps, zip", create_open_task("set.zip")
    app.draw_strokes(SEVEN_STROKES)
    for name in VectorizerName.PIXELS, VectorizerName.CENTERED, VectorizerName.STROKES:
        yield f"Switch them to `{name}`", create_params_task(vectorizer=name)
    yield (
        "Test a tenth of them",
        create_evaluation_task(SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.1)),
    )
    yield (
        "Export them with their split",
        create_export_task("split.zip", window.exporter.export_split),
    )
    app.switch_page("table")
    yield "Open a workbook of 100,000 rows", create_open_task("book.xlsx")
    yield "Open 2,000 columns", create_open_task("wide.csv")
    yield "Open 1,000,000 rows of words in GBK", create_open_task("words.csv")
    yield "Open 1,000,000 rows of 10 numbers", create_open_task("long.csv")
    yield "Switch them to Manhattan", create_params_task(metric=Metric.MANHATTAN)
    yield "Map them", lambda: app.controller.update_view(show_regions=True)
    app.controller.update_view(show_regions=False)
    app.controller.update_params(metric=Metric.EUCLIDEAN)
    app.wait_until_idle()
    yield (
        "Test a hundredth of them",
        create_evaluation_task(SplitConfig(SplitMethod.HOLDOUT, holdout_fraction=0.01)),
    )
    yield "Classify 10,000 more", lambda: window.opener.classify_file(directory / "queries.csv")
    app.find_dialog().reject()
    yield "Export them", create_export_task("table.csv", window.exporter.export_table)
    yield "Save both sets as a lesson", lambda: window.saver.save_to_path(directory / "lesson.knn")
    yield "Open that lesson", create_open_task("lesson.knn")


def wait_until_idle(app):
    """Wait for 3 consecutive idle polls, to span the gaps between chained tasks."""
    idle_count = 0
    while idle_count < 3:
        run_event_loop(0.1)
        idle_count = 0 if app.window.tasks.busy else idle_count + 1


def main():
    directory = create_temporary_home()
    _application = QApplication([])
    load_bitmaps.run_in_subprocess(write_files, directory)
    app = WindowDriver(create_window())
    run_event_loop(0.5)
    print_heading("Background jobs", "Job", "Seconds", "Longest stall, ms")
    for name, start in iter_tasks(app, directory):
        with StallMonitor() as monitor:
            start()
            wait_until_idle(app)
            is_previewed = isinstance(app.find_dialog(), ImportDialog)
            if is_previewed:
                app.click(app.find_dialog().accept_button)
                wait_until_idle(app)
        idle_seconds = 0.3 * (1 + is_previewed)  # the idle polls of each `wait_until_idle`
        print_row(name, f"{max(0, monitor.seconds - idle_seconds):.1f}", f"{monitor.stall_ms:.0f}")
    app.close()


if __name__ == "__main__":
    main()
