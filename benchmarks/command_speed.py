"""The commands' time on inputs of every size: seconds from start to exit, and peak memory.

To run some sizes alone, name them. With --all, every command is run on each, which is far slower.
With --first-run, nothing has been compiled before each command. The projects are left for window_speed.py.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time

from large import SIZES, WORK, project_path, records

COMMANDS = {
    "import": "import p.qrsproj {records}",
    "info": "info p.qrsproj",
    **{
        f"recruit 200, {method}": f"recruit p.qrsproj {method} --method {method}"
        for method in ("coverage", "boundary")
    },
    "train": "train p.qrsproj boundary --no-cross-validate",
    "export a set, WFDB": "export p.qrsproj set.wfdb --set boundary",
}
MORE = {
    "analyse, detecting beats": "analyse {records} --annotator none --out analysed",
    **{
        f"recruit 200, {method}": f"recruit p.qrsproj {method} --method {method}"
        for method in ("max-volume", "equidistant")
    },
    "train and cross-validate": "train p.qrsproj boundary",
    "cover": "cover p.qrsproj boundary",
    "study of four runs": "study p.qrsproj --methods random,coverage --sizes 200 --folds 2 --no-reference",
    "export every case, NPZ": "export p.qrsproj all.npz",
    "export a model": "export p.qrsproj model.qrsmodel --model boundary",
}
SLOW = {
    "study": "study p.qrsproj",
    "reproduce, 1 seed": "reproduce p.qrsproj --seeds 1",
    "export every case, CSV": "export p.qrsproj all.csv",
}


def commands(size, everything):
    if everything:
        return COMMANDS | MORE | SLOW
    wanted = {"24 h": list(MORE)[:1], "mitdb": list(MORE)[1:], "million": list(MORE)[1:]}.get(size, ())
    return COMMANDS | {title: MORE[title] for title in wanted}


def measure(line, folder, first_run):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if first_run else {})
        start = time.perf_counter()
        command = [sys.executable, "-m", "qrsapp", *shlex.split(line)]
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    return "failed" if status else f"{time.perf_counter() - start:.1f} s {usage.ru_maxrss // 1024:>5} MB"


def main():
    first_run = "--first-run" in sys.argv
    print(f"{'demo':<41} {measure('demo --no-window', None, first_run):>18}")
    for size in [word for word in sys.argv[1:] if word[0] != "-"] or SIZES:
        source = shlex.quote(str(records(size).resolve()))
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            for title, line in commands(size, "--all" in sys.argv).items():
                print(
                    f"{size:<12} {title:<28} {measure(line.format(records=source), folder, first_run):>18}",
                    flush=True,
                )
                if title == "import":
                    copy = shlex.join(["copy", "p.qrsproj", str(project_path(size)), "--overwrite"])
                    measure(copy, folder, first_run=False)


if __name__ == "__main__":
    main()
