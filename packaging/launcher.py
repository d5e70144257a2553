"""Where the bundled programs start: as qrsapp, or as one of joblib's helper processes.

joblib starts its helpers with `sys.executable`, which in a bundle is this program and not Python.
"""

import io
import multiprocessing
import os
import re
import runpy
import sys
from pathlib import Path

from platformdirs import user_cache_path

_LOKY = "joblib.externals.loky.backend"


def run_as_helper(arguments: list[str]) -> None:
    """Do the work of a helper process and exit, if the arguments are those that joblib gives one."""
    match arguments:
        case ["--multiprocessing-fork", pipe] if pipe.isdecimal():
            from joblib.externals.loky.backend.popen_loky_win32 import main as work

            work(int(pipe), os.getppid())  # joblib leaves out the parent, which owns the pipe's handle
        case ["-m", module, *rest] if module == f"{_LOKY}.popen_loky_posix":
            sys.argv[1:] = rest
            runpy.run_module(module, run_name="__main__")
        case [*_, "-c", code] if call := re.fullmatch(
            rf"from {_LOKY}.resource_tracker import main; main\((\d+), \w+\)", code
        ):
            from joblib.externals.loky.backend.resource_tracker import main as track

            track(int(call[1]))
        case _:
            multiprocessing.freeze_support()  # the standard library's own resource tracker
            return
    sys.exit()


def run_without_console() -> None:
    """Run qrsapp, and show in a message box what a console would have shown of a failure."""
    import ctypes

    from qrsapp.cli import run

    sys.stderr = errors = io.StringIO()
    status = run(sys.argv[1:])
    if status:
        ctypes.windll.user32.MessageBoxW(None, errors.getvalue()[-1000:], "qrsapp", 0x10)  # MB_ICONERROR
    sys.exit(status)


def main() -> None:
    windowed = sys.platform == "win32" and sys.stderr is None
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:
            setattr(sys, stream, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    # numba stamps compiled code with the program's checksum, so each program needs a cache of its own.
    cache = user_cache_path("qrsapp") / "numba" / Path(sys.executable).stem
    os.environ.setdefault("NUMBA_CACHE_DIR", str(cache))
    run_as_helper(sys.argv[1:])
    if windowed:
        run_without_console()
    from qrsapp import cli

    cli.main()


if __name__ == "__main__":
    main()
