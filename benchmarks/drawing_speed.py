"""Frames a second in the real window: scrolling the ECG, paging full disclosure, and turning the case space.

    python benchmarks/drawing_speed.py [ecg] [week] [space]

It needs a display, and PyOpenGL for the peer of `space`. A frame is a whole repaint. For full disclosure it
runs from the request for a page until that has been read, drawn and painted.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
from driver import Driver
from large import fresh_project
from PySide6.QtCore import QEventLoop

from qrsapp.gui.common.actions import Act
from qrsapp.gui.viewer.controls import FILTER_ACTS

FRAMES = 40


def frames(step, count=FRAMES):
    """The median and the longest milliseconds of a frame."""
    times = []
    for number in range(count):
        start = time.perf_counter()
        step(number)
        times.append(1000 * (time.perf_counter() - start))
    return np.median(times), max(times)


def turning(driver):
    import pyqtgraph.opengl as gl

    driver.open(fresh_project("million"))
    canvas = driver.window.project_view.open(Act.PAGE_SPACE).cloud.canvas
    canvas.setParent(None)
    canvas.resize(900, 700)
    driver.wait(canvas.show)

    def turn(number):
        canvas.camera = replace(canvas.camera, turn=number / 10)
        canvas.repaint()

    ours, _ = frames(turn)
    peer, points = gl.GLViewWidget(), canvas.view.points.T.copy()
    peer.addItem(gl.GLScatterPlotItem(pos=points, color=np.ones((len(points), 4), np.float32), size=2))
    peer.setCameraPosition(distance=2)
    peer.resize(900, 700)
    driver.wait(peer.show)
    theirs, _ = frames(lambda _: (peer.orbit(6, 0), peer.grabFramebuffer()), 10)
    print(
        f"Turning {len(points):,} points: {ours:.1f} ms a frame; "
        f"pyqtgraph.opengl {theirs:.0f} ms; {theirs / ours:.0f}x"
    )
    peer.close()
    canvas.close()


def report(title, step, ready):
    """`ready` is what `Driver.wait` gave for the change of scale."""
    used = time.process_time()
    median, longest = frames(step)
    used = 1000 * (time.process_time() - used) / FRAMES
    print(
        f"{title:44} {1000 / median:4.0f} frames/s, longest {longest:3.0f} ms, "
        f"processor {used:4.1f} ms a frame; ready in {ready[0]:.2f} s, longest stall {1000 * ready[1]:.0f} ms"
    )


def scrolling(driver, speeds):
    viewer = driver.window.project_view.open(Act.PAGE_ECG)
    strip, middle = viewer.strip, driver.window.workspace.record.seconds / 3

    def scroll(number):
        strip.scroll_to(middle + number * strip.paper.seconds / 50)
        strip.repaint()
        viewer.overview.repaint()

    for speed in speeds:
        ready = driver.wait(lambda speed=speed: strip.set_speed(speed))
        report(f"ECG, {strip.paper.seconds:,.0f} s on screen", scroll, ready)


def paging(driver):
    page, loop = driver.window.project_view.open(Act.PAGE_DISCLOSURE), QEventLoop()
    page.view.drawn.connect(loop.quit)

    def turn(_):
        page.bar.setValue(page.bar.value() + page.bar.pageStep())
        loop.exec()
        page.view.repaint()

    for seconds in ("15", "60", "120"):
        page.row_length.key = seconds
        page.bar.setValue(0)
        ready = driver.wait(page.row_length.chosen.emit)
        report(f"Full disclosure, {page.view.page.grid.rows} rows of {seconds} s", turn, ready)


def memory():
    return f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"


def reading(driver, project):
    seconds, stall = driver.open(project)
    print(f"{project.stem}: opened in {seconds:.1f} s, longest stall {1000 * stall:.0f} ms; {memory()}")
    scrolling(driver, (100, 25, 10, 5, 1, 0.2, 0.03, 0))
    paging(driver)
    print("With every filter on:")
    filters = [driver.window.acts[act] for act in FILTER_ACTS if act is not Act.MAINS_60]
    for each in filters:
        each.setChecked(True)
    scrolling(driver, (25, 1.5))
    paging(driver)
    for each in filters:
        each.setChecked(False)
    print(f"At the end, {memory()}")


if __name__ == "__main__":
    parts, driver = sys.argv[1:] or ["ecg", "week", "space"], Driver(1920, 1050)
    for part, size in (("ecg", "24 h"), ("week", "week")):
        if part in parts:
            with ProcessPoolExecutor(1, get_context("spawn")) as apart:  # its memory is not the window's
                reading(driver, apart.submit(fresh_project, size).result())
    if "space" in parts:
        turning(driver)
    driver.window.close()
