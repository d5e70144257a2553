"""S6: turning 1,000,000 points, beside pyqtgraph.opengl. S7: scrolling and zooming a 24 h record.

It needs a display, and PyOpenGL for the peer. Each time is a whole repaint of the widget.
"""

import time
from dataclasses import replace

import numpy as np
from driver import Driver
from large import fresh_project

from qrsapp.gui.common.actions import Act


def frames(step, count=40):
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
        f"S6 {len(points):,} points: {ours:.1f} ms a frame; "
        f"pyqtgraph.opengl {theirs:.0f} ms; {theirs / ours:.0f}x"
    )
    peer.close()
    canvas.close()


def scrolling(driver):
    driver.open(fresh_project("24 h"))
    strip = driver.window.project_view.viewer.strip

    def scroll(number):
        strip.scroll_to(3_000 + number * strip.paper.seconds / 50)
        strip.repaint()
        driver.window.project_view.viewer.overview.repaint()

    for speed in (100, 25, 12.5, 5, 1, 0.2, 0.03, 0):
        seconds, _ = driver.wait(lambda speed=speed: strip.set_speed(speed))
        median, longest = frames(scroll)
        print(
            f"S7 {strip.paper.seconds:8,.0f} s on screen: {1000 / median:4.0f} frames/s, "
            f"longest frame {longest:.0f} ms, ready in {seconds:.2f} s"
        )


if __name__ == "__main__":
    driver = Driver(1920, 1050)
    scrolling(driver)
    turning(driver)
    driver.window.close()
