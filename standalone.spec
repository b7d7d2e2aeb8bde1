"""Builds dist/knn-gui, a directory that runs without Python, for the current platform.

uv run --group standalone pyinstaller --noconfirm standalone.spec
"""

import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from PyInstaller.utils.hooks import collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

root = Path(SPECPATH)
sys.path.insert(0, str(root))

from knn_gui import __version__

# PyInstaller converts a PNG to the icon format of Windows or macOS.
icon = str(Path(workpath, "icon.png"))
icon_reader = QImageReader(str(root / "resources/icons/app.svg"))
icon_reader.setScaledSize(QSize(1024, 1024))
icon_reader.read().save(icon)

# The same files as in the wheel, and every library's license.
datas = [(root / "LICENSE", ".")]
for path in (root / "resources").rglob("*.*"):
    if path.suffix not in (".py", ".pyc"):
        datas.append((path, "knn_gui/_resources" / path.parent.relative_to(root / "resources")))
project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
for name in {Requirement(line).name for line in project["dependencies"]}:
    datas += copy_metadata(name, recursive=True)

analysis = Analysis(
    [root / "main.py"],
    datas=datas,
    hiddenimports=collect_submodules("knn_gui"),  # the pages are imported by name
    module_collection_mode={"knn_gui": "py"},  # the Steps panel displays source code
    # Optional imports of the dependencies, which would be bundled if installed.
    excludes=["matplotlib", "mypy", "pandas", "pytest", "setuptools", "sklearn", "tkinter"],
)
modules = PYZ(analysis.pure)
programs = [
    EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in (("knn-gui-app", False), ("knn-gui", True))
]
distribution = COLLECT(*programs, analysis.binaries, analysis.datas, name="knn-gui")
if sys.platform == "darwin":
    # Set explicitly: the console executable would make it a background app without a Dock icon.
    plist = {"CFBundleExecutable": "knn-gui-app", "LSBackgroundOnly": False}
    BUNDLE(distribution, name="knn-gui.app", icon=icon, version=__version__, info_plist=plist)
