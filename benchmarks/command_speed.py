"""Every command's time on inputs of every size: seconds from start to exit, and peak memory.

With --first-run, nothing has been compiled before each command.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time

from large import SIZES, WORK, records

COMMANDS = {
    "import": "import p.qrsproj {records}",
    "import, detecting beats": "import d.qrsproj {records} --annotator none",
    "info": "info p.qrsproj",
    **{
        f"recruit 200, {method}": f"recruit p.qrsproj {method} --method {method}"
        for method in ("random", "max-volume", "equidistant", "coverage", "boundary")
    },
    **{
        f"train, {kind}": f"train p.qrsproj boundary --classifier {kind}"
        for kind in ("linear", "network", "kernel")
    },
    "cover": "cover p.qrsproj boundary",
    "study, 1 seed": "study p.qrsproj --seeds 1",
    "reproduce, 1 seed": "reproduce p.qrsproj --seeds 1",
    "export a set, CSV": "export p.qrsproj set.csv --set boundary",
    "export a set, WFDB": "export p.qrsproj set.wfdb --set boundary",
    "export every case, CSV": "export p.qrsproj all.csv",
    "export every case, NPZ": "export p.qrsproj all.npz",
    "export a model": "export p.qrsproj model.joblib --model boundary",
}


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
    print(f"{'demo':<37} {measure('demo --no-window', None, first_run):>18}")
    for size in [word for word in sys.argv[1:] if word[0] != "-"] or SIZES:
        source = shlex.quote(str(records(size).resolve()))
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            for title, line in COMMANDS.items():
                print(
                    f"{size:<8} {title:<28} {measure(line.format(records=source), folder, first_run):>18}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
