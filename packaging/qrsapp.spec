"""PyInstaller's specification of the bundle, for Windows and Linux. The build scripts run it."""

import re
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_submodules, copy_metadata

HERE = Path(CONF["specpath"])
sys.path.insert(0, str(HERE))

import bundle  # noqa: E402
import libraries  # noqa: E402

ROOT = HERE.parent
UNUSED_MODULES = [
    *(f"PySide6.Qt{name}" for name in "Network Qml Quick Sql Test UiTools Designer Help Xml DBus".split()),
    *"tkinter readline curses lib2to3 pydoc_data pyqtgraph.opengl pyqtgraph.examples".split(),
]
UNUSED_FILES = re.compile(
    r"^(ucrtbase|api-ms-win-.*)\.dll|^libmvec\."  # parts of the system's own C runtime
    r"|/translations/|opengl32sw|^qtawesome/fonts/(?!materialdesignicons6)"
    r"|^sklearn/datasets/(data|descr|images)/|/tests/|\.(pyi|pyx|pxd|pxi|tp|lib|h|c|cpp|build)$"
    r"|\.dist-info/(?!METADATA|entry_points)"
)

# Readers, classifiers and recruitment methods are imported by name, so every module is listed.
sources = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for file in (ROOT / "qrsapp").rglob("*.py")
    if file.stem != "__main__"
}
found = Analysis(
    [str(HERE / "launcher.py")],
    pathex=[str(ROOT)],
    hookspath=[str(HERE / "hooks")],
    hiddenimports=[
        *sources,
        *collect_submodules("ecgdatakit.parsing"),
        *collect_submodules("fastparquet", lambda name: ".test" not in name),
        *collect_submodules("joblib.externals.loky"),
    ],
    datas=[
        *((str(file), "qrsapp/resources") for file in (ROOT / "resources").glob("[!_]*")),
        (str(ROOT / "docs"), "qrsapp/docs"),
        *(entry for name in libraries.required() for entry in copy_metadata(name)),
    ],
    excludes=[*UNUSED_MODULES, *libraries.foreign_modules()],
    # numba keys its cache by the path of a function's source file, so those files must exist.
    module_collection_mode={name: "py" for name, file in sources.items() if b"@njit" in file.read_bytes()},
)
binaries, datas = (
    [entry for entry in entries if not UNUSED_FILES.search(Path(entry[0]).as_posix())]
    for entries in (found.binaries, found.datas)
)

modules = PYZ(found.pure)
shared = {"exclude_binaries": True, "contents_directory": "_qrsapp", "upx": False}
if sys.platform == "win32":
    shared |= {"icon": str(bundle.write_icon()), "version": bundle.version_resource()}
programs = [EXE(modules, found.scripts, name="qrsapp", **shared)]
if sys.platform == "win32":
    programs.append(EXE(modules, found.scripts, name="qrsapp-window", console=False, **shared))
folder = COLLECT(*programs, binaries, datas, name="qrsapp", upx=False)
libraries.write_licences(Path(folder.name, "licences"), [Path(source) for _, source, _ in binaries])
