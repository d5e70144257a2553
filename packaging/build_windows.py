"""Builds the Windows installer, in dist. Needs `pip install ".[bundle]"` and NSIS 3."""

import os
import shutil
import subprocess
import sys
from argparse import ArgumentParser

import bundle


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only",
        choices=["folder", "installer"],
        help="do one of the two steps: the folder needs Windows' Python, the installer only NSIS",
    )
    only = parser.parse_args().only
    usual = os.path.expandvars(r"%ProgramFiles(x86)%\NSIS")  # NSIS does not put itself on the path
    makensis = shutil.which("makensis") or shutil.which("makensis", path=usual)
    if only != "folder" and not makensis:
        sys.exit("NSIS 3 is not installed: makensis was not found.")
    if only != "installer" and sys.platform != "win32":
        sys.exit("The Windows folder is built by Windows' Python.")

    folder = bundle.folder_for("win32") if only == "installer" else bundle.freeze()
    if not (folder / "qrsapp-window.exe").exists():
        sys.exit(f"{folder} has not been built.")
    bundle.report(folder)
    if only == "folder":
        return
    installer = bundle.DIST / f"qrsapp-{bundle.VERSION}-setup.exe"
    values = {"VERSION": bundle.VERSION, "FOLDER": folder, "ICON": bundle.ICON, "OUTPUT": installer}
    values["KILOBYTES"] = bundle.size_of(folder) // 1024
    definitions = [f"-D{name}={value}" for name, value in values.items()]
    subprocess.run([makensis, "-V2", "-WX", *definitions, bundle.HERE / "installer.nsi"], check=True)
    bundle.report(installer)


if __name__ == "__main__":
    main()
