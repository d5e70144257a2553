import threading
import time
from functools import partial

import pytest
from PySide6.QtCore import QObject, QTimer
from shiboken6 import delete

from qrsapp.core.parallel import in_parallel
from qrsapp.core.progress import SILENT, CancelledError, RightOfWay
from qrsapp.gui.common.turns import turns


@pytest.fixture
def jobs(newcomer):
    return newcomer.window.jobs


def test_an_edit_cancels_a_chore(newcomer, jobs):
    def endless(progress):
        while True:
            progress.check()
            time.sleep(0.001)

    done = []
    jobs.chore(jobs, "Tidying", endless)
    jobs.edit(jobs, lambda _: "saved", done.append)
    newcomer.until(lambda: done == ["saved"])
    assert not jobs.running


def test_a_view_skips_the_requests_that_came_while_it_worked_but_the_last(newcomer, jobs):
    def work(number, _):
        worked.append(number)
        started.set()
        go.wait(10)
        return number

    worked, shown, started, go, owner = [], [], threading.Event(), threading.Event(), QObject()
    for number in range(4):
        jobs.view(owner, partial(work, number), shown.append)
        newcomer.qtbot.waitUntil(started.is_set)
    go.set()
    newcomer.wait()
    assert (worked, shown) == ([0, 3], [3])


def test_a_cancel_does_not_wait_for_a_light_task_that_never_checks(newcomer, jobs):
    def stuck(_):
        started.set()
        go.wait(30)
        ended.append("task")

    def work(progress):
        with in_parallel(stuck, [()], progress, light=True) as results:
            return list(results)

    started, go, ended = threading.Event(), threading.Event(), []
    job = jobs.task(jobs, "Importing", work, failed=ended.append)
    newcomer.qtbot.waitUntil(started.is_set)
    job.cancel()
    newcomer.wait()
    assert [type(each) for each in ended] == [CancelledError]
    go.set()


def test_input_has_a_turn_between_slow_steps_and_a_step_dies_with_its_owner(newcomer):
    def slow(name):
        happened.append(name)
        QTimer.singleShot(0, lambda: happened.append("input"))
        time.sleep(0.05)

    happened, owner, gone = [], QObject(), QObject()
    turns().soon(gone, partial(slow, "orphan"))
    for name in "abc":
        turns().soon(owner, partial(slow, name))
    delete(gone)
    newcomer.wait()
    assert [each for each in happened if each != "input"] == list("abc")
    assert happened.index("input") < happened.index("c")


def test_a_view_starts_after_the_waiting_steps_but_steps_without_end_do_not_hold_it_up(newcomer, jobs):
    def again():
        happened.append("step")
        if "view" not in happened:
            turns().soon(jobs, again)

    happened = []
    jobs.view(jobs, lambda _: happened.append("view"), bool)
    turns().soon(jobs, again)
    newcomer.until(lambda: "view" in happened)
    assert happened[0] == "step"


def test_a_worker_waits_at_its_check_until_the_windows_turn_is_over(newcomer, jobs, monkeypatch):
    def step():
        worker.start()
        worker.join(0.2)
        happened.append("step")

    happened, right = [], RightOfWay()
    for module in ("core.progress", "gui.common.turns"):
        monkeypatch.setattr(f"qrsapp.{module}.RIGHT_OF_WAY", right)
    monkeypatch.setattr("qrsapp.gui.common.turns._PAINTED_S", 600)
    worker = threading.Thread(target=lambda: (SILENT.check(), happened.append("worker")), daemon=True)
    turns().soon(jobs, step)
    newcomer.until(lambda: len(happened) == 2)
    assert happened == ["step", "worker"]
