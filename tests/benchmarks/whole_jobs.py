"""Times commands from process start to exit, against a pandas and scikit-learn script.

Run `python -m tests.benchmarks.whole_jobs [WORD...]` to select the cases whose name contains a
WORD. The data is generated. Each time is the minimum of three interleaved runs.
"""

import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from tests.benchmarks.report import create_temporary_home, print_heading, print_row

RUN_COUNT = 3
TABLE_SCRIPT = """
import sys
import pandas as pd
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
command, path, *query = sys.argv[1:]
frame = (pd.read_excel if path.endswith(".xlsx") else pd.read_csv)(path)
labels = frame.pop("label")
inputs = pd.get_dummies(frame, dtype=float).to_numpy()
model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(3, n_jobs=-1))
if command == "evaluate":
    print(cross_val_score(model, inputs, labels, cv=KFold(10, shuffle=True)).mean())
elif query[0].endswith(".csv"):
    print(*model.fit(inputs, labels).predict(pd.read_csv(query[0]).to_numpy()), sep="\\n")
else:
    print(model.fit(inputs, labels).predict([[float(cell) for cell in query[0].split(",")]]))
"""
IMAGE_SCRIPT = """
import pathlib, sys
import numpy as np
from PIL import Image
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
paths = sorted(pathlib.Path(sys.argv[2]).glob("*/*.png"))
inputs = np.array([np.asarray(Image.open(path).convert("L")).ravel() / 255 for path in paths])
labels = [path.parent.name for path in paths]
model = KNeighborsClassifier(3, n_jobs=-1)
print(cross_val_score(model, inputs, labels, cv=KFold(10, shuffle=True)).mean())
"""
# name -> (arguments, (rows, numeric columns, categorical columns) or None for images)
CASES = {
    "Evaluate 1,000 x 3": ("evaluate small.csv", (1_000, 3, 0)),
    "Classify one row against 1,000,000 x 10": (
        "classify large.csv 1,0,0,0,0,0,0,0,0,0",
        (1_000_000, 10, 0),
    ),
    "Evaluate 100,000 x 5 with a category column": ("evaluate mixed.csv", (100_000, 4, 1)),
    "Evaluate a workbook of 20,000 x 5": ("evaluate book.xlsx", (20_000, 5, 0)),
    "Evaluate a wide table, 2,000 x 1,000": ("evaluate wide.csv", (2_000, 1_000, 0)),
    "Evaluate 20,000 x 12, all categories": ("evaluate words.csv", (20_000, 0, 12)),
    "Classify a file of 20,000 queries against 100,000 x 5": (
        "classify known.csv queries.csv",
        (100_000, 5, 0),
    ),
    "Evaluate a folder of 5,000 images of 28 x 28": ("evaluate images", None),
}


def write_data(argv, shape):
    import numpy as np
    import pandas as pd

    if shape is None:
        return write_images(argv[1])
    row_count, numeric_count, categorical_count = shape
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(row_count, numeric_count)).round(5)).add_prefix("x")
    for index in range(categorical_count):
        frame[f"c{index}"] = rng.choice(["red", "green", "blue", "gray"], row_count)
    if "queries.csv" in argv:
        frame[:20_000].add(0.01).to_csv("queries.csv", index=False)
    frame["label"] = rng.choice(["fern", "moss", "reed"], row_count)
    return (frame.to_excel if argv[1].endswith(".xlsx") else frame.to_csv)(argv[1], index=False)


def write_images(directory):
    from pathlib import Path

    from PIL import Image

    from knn_gui.core.bitmap import unpack_bitmaps
    from knn_gui.io.builtin import load_builtin

    digits = load_builtin("digits")
    for image_index in range(5_000):
        index = image_index * len(digits) // 5_000
        path = Path(directory, digits.get_label(index), f"{image_index}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(~unpack_bitmaps(digits.X[index])).convert("L").resize((28, 28)).save(path)


def measure_process(command):
    """Run `command`, and return its elapsed seconds and peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def main():
    directory = create_temporary_home()
    # Cache the bytecode, as an installed program does.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(directory / "compiled")
    print_heading("Whole jobs", "Job", "knn-gui", "Peak MB", "Script", "Peak MB", "Faster by")
    for name, (arguments, shape) in CASES.items():
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        argv = arguments.split()
        # A child inherits its parent's peak memory, so generate the data in a separate process.
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, context, os.chdir, (directory,)) as pool:
            pool.submit(write_data, argv, shape).result()
        paths = [str(directory / arg) if (directory / arg).exists() else arg for arg in argv]
        commands = (["-m", "knn_gui"], ["-c", TABLE_SCRIPT if shape else IMAGE_SCRIPT])
        runs = [
            [measure_process([sys.executable, *command, *paths]) for command in commands]
            for _ in range(RUN_COUNT)
        ]
        app_runs, sklearn_runs = zip(*runs, strict=True)
        app_seconds, app_peak_mb = min(app_runs)
        sklearn_seconds, sklearn_peak_mb = min(sklearn_runs)
        cells = (
            f"{app_seconds:.2f} s",
            f"{app_peak_mb:.0f}",
            f"{sklearn_seconds:.2f} s",
            f"{sklearn_peak_mb:.0f}",
        )
        print_row(name, *cells, f"{sklearn_seconds / app_seconds:.1f}x")


if __name__ == "__main__":
    main()
