import os
import subprocess
import sys
import time

import psutil
import pytest
from joblib import cpu_count

from qrsapp.core.progress import SILENT
from qrsapp.core.workers import WORTH_HELPERS, shared_out

pytestmark = pytest.mark.skipif(cpu_count() < 2, reason="one core has no helpers")


def task_that_waits_for_a_helper(folder, in_helper=None):
    """A local function, so that it is sent whole. This process's tasks end once a helper has had one."""
    parent, sign = os.getpid(), folder / "helped"

    def task(number):
        if os.getpid() != parent:
            sign.write_text(str(os.getpid()))
            if in_helper:
                in_helper()
        deadline = time.monotonic() + 60
        while not (sign.exists() and sign.read_text()) and time.monotonic() < deadline:
            time.sleep(0.01)
        return number, os.getpid()

    return task


def run(task, count=WORTH_HELPERS):
    with shared_out(task, [(number,) for number in range(count)], SILENT) as results:
        return list(results)


def test_this_process_and_its_helpers_share_the_tasks_and_the_results_keep_their_order(tmp_path):
    numbers, workers = zip(*run(task_that_waits_for_a_helper(tmp_path)), strict=True)
    assert numbers == tuple(range(WORTH_HELPERS))
    assert set(workers) > {os.getpid()}


def test_a_few_tasks_stay_in_this_process():
    assert set(run(lambda _: os.getpid(), WORTH_HELPERS - 1)) == {os.getpid()}


@pytest.mark.parametrize(
    ("fault", "error"), [(lambda: 1 / 0, ZeroDivisionError), (lambda: os._exit(1), RuntimeError)]
)
def test_a_helpers_fault_is_raised_and_the_next_run_is_sound(tmp_path, fault, error):
    with pytest.raises(error):
        run(task_that_waits_for_a_helper(tmp_path, fault))
    assert run(abs) == list(range(WORTH_HELPERS))


def test_leaving_early_ends_the_helpers(tmp_path):
    task = task_that_waits_for_a_helper(tmp_path, lambda: time.sleep(60))
    with shared_out(task, [(number,) for number in range(WORTH_HELPERS)], SILENT):
        task(0)
        helper = psutil.Process(int((tmp_path / "helped").read_text()))
    deadline = time.monotonic() + 30
    while helper.is_running() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not helper.is_running()


def test_a_program_ends_quietly_while_its_helpers_wait():
    script = (
        "import sys\nfrom qrsapp.core import workers\nsys.kept = workers  # so that it outlives loky\n"
        "workers.start_helpers()\nassert workers._SPARE[0].wake()"
    )
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert ended.stderr == b""
