"""What the two build scripts share: running PyInstaller, and checking what it made."""

import runpy
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
DIST = ROOT / "dist"
ICON = ROOT / "build" / "qrsapp.ico"
VERSION: str = runpy.run_path(str(ROOT / "qrsapp" / "core" / "about.py"))["VERSION"]
_ICON_SIZES = 16, 24, 32, 48, 64, 256


def folder_for(system: str) -> Path:
    """Where the bundle for a `sys.platform` is built."""
    return DIST / system / "qrsapp"


def freeze() -> Path:
    """Build the bundle for this system, check that it runs the demonstration, and return its folder."""
    folder = folder_for(sys.platform)
    places = "--distpath", folder.parent, "--workpath", ROOT / "build" / sys.platform
    command = sys.executable, "-m", "PyInstaller", "--noconfirm", *places, HERE / "qrsapp.spec"
    subprocess.run(command, check=True, cwd=HERE)
    if sys.platform == "linux":
        # Only these have many symbols, and stripping breaks some libraries that wheels have patched.
        large = "libpython*", "python*/lib-dynload/*.so", "llvmlite/binding/*.so"
        files = [file for pattern in large for file in (folder / "_qrsapp").glob(pattern)]
        subprocess.run(["strip", "--strip-unneeded", *files], check=True)
    subprocess.run([folder / "qrsapp", "demo", "--no-window"], check=True)
    return folder


def size_of(path: Path) -> int:
    """The bytes in a file or a folder."""
    files = [path] if path.is_file() else path.rglob("*")
    return sum(file.lstat().st_size for file in files if not file.is_dir())


def report(*paths: Path) -> None:
    """Print what was built, with its size."""
    for path in paths:
        print(f"{path}: {size_of(path) / 1e6:.0f} MB")


def write_icon() -> Path:
    """Draw the application's icon as a Windows icon file: a header, a directory, and a PNG for each size."""
    from PySide6.QtCore import QBuffer, QSize
    from PySide6.QtGui import QImageReader

    directory, pictures = struct.pack("<3H", 0, 1, len(_ICON_SIZES)), b""
    for size in _ICON_SIZES:
        reader, buffer = QImageReader(str(ROOT / "resources" / "icon.svg")), QBuffer()
        reader.setScaledSize(QSize(size, size))
        if not reader.read().save(buffer, "PNG"):
            raise RuntimeError(f"The icon could not be drawn: {reader.errorString()}")
        picture, offset = buffer.data().data(), 6 + 16 * len(_ICON_SIZES) + len(pictures)
        directory += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(picture), offset)
        pictures += picture
    ICON.parent.mkdir(exist_ok=True)
    ICON.write_bytes(directory + pictures)
    return ICON


def version_resource() -> Any:
    """The name and version that Windows shows for a program, as in Open with and the Task Manager."""
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, VERSION.split(".")[:3]), 0)
    names = {"ProductName": "qrsapp", "FileDescription": "qrsapp", "ProductVersion": VERSION}
    english = info.StringTable("040904B0", [info.StringStruct(*each) for each in names.items()])
    return info.VSVersionInfo(
        info.FixedFileInfo(numbers, numbers),
        [info.StringFileInfo([english]), info.VarFileInfo([info.VarStruct("Translation", [0x409, 0x4B0])])],
    )
