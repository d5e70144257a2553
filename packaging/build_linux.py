"""Builds the self-contained folder for Linux and its archive, in dist. Needs `pip install ".[bundle]"`."""

import platform
import shutil
import sys
from pathlib import Path

import bundle


def main() -> None:
    if sys.platform != "linux" or not shutil.which("dpkg-query"):
        sys.exit("Build on Debian or Ubuntu, whose packages give the licences of the system's libraries.")
    folder = bundle.freeze()
    name = bundle.DIST / f"qrsapp-{bundle.VERSION}-linux-{platform.machine()}"
    archive = shutil.make_archive(str(name), "gztar", folder.parent, folder.name, owner="root", group="root")
    bundle.report(folder, Path(archive))


if __name__ == "__main__":
    main()
