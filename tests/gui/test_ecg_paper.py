import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from qrsapp.core.project.contents.record import Record, Source
from qrsapp.gui.common.theme import LIGHT
from qrsapp.gui.viewer.beats import paint_intervals, rr_intervals
from qrsapp.gui.viewer.leads import FITTED_GAINS, place, stacked, three_by_four
from qrsapp.gui.viewer.paper import Paper

NAMES = tuple("V1 V2 V3 V4 V5 V6 I II III aVR aVL aVF".split())
RECORD = Record("r", "r", Source("", "", "", ()), "r", fs=100, length=6_000, leads=NAMES)


def paper(height=300, gain=10):
    return Paper(QRectF(0, 0, 840, height), 96 / 25.4, 0, gain=gain, with_lane=True)


@given(
    st.integers(0, 10_000), st.integers(130, 700), st.sampled_from([1, 2, 3, 12, "3x4"]), st.floats(0.1, 8)
)
def test_fitted_leads_neither_collide_nor_clip_and_keep_a_true_scale(seed, height, layout, size):
    rng = np.random.default_rng(seed)
    rows = three_by_four(NAMES) if layout == "3x4" else stacked(range(layout))
    count = 12 if layout == "3x4" else layout
    values = size * rng.uniform(0.1, 1, (count, 1)) * rng.uniform(-0.4, 1, (count, 850)) ** 5 + 3
    traces = place(paper(height), RECORD, rows, (np.arange(850.0), values), rng.uniform(0.3, 2, (12, 2)))
    grid, edges = traces.paper.grid, traces.x.searchsorted(traces.columns[1:])
    assert not traces.cut
    assert traces.paper.gain in FITTED_GAINS
    assert grid.top() < np.nanmin(traces.y) < np.nanmax(traces.y) < grid.bottom()
    for part in np.split(traces.y, edges, axis=1):
        assert (np.nanmax(part, axis=1)[:-1] < np.nanmin(part, axis=1)[1:]).all()
    assert np.ptp(traces.y[-1]) == pytest.approx(np.ptp(values[rows[-1][0]]) * traces.paper.gain * 96 / 25.4)


def test_a_chosen_gain_is_kept_and_each_lead_is_cut_to_its_own_lane():
    values = np.sin(np.arange(850.0)) * np.ones((2, 1))
    traces = place(paper(gain=40), RECORD, stacked([0, 1]), (np.arange(850.0), values), fit=False)
    assert (traces.paper.gain, traces.cut) == (40, True)
    assert traces.bases[0] < traces.borders[1] < traces.bases[1]


def test_the_twelve_lead_sheet_has_the_standard_order():
    assert [" ".join(NAMES[lead] for lead in row) for row in three_by_four(NAMES)] == [
        *("I aVR V1 V4", "II aVL V2 V5", "III aVF V3 V6", "II")
    ]
    assert not three_by_four(NAMES[1:])


def test_rr_intervals_skip_artefacts_and_noise_and_reach_beyond_the_paper():
    samples, symbols = np.array([10, 90, 120, 170, 500, 580, 2_000, 2_080]), np.array(list("NN|NNNNN"))
    found = rr_intervals(paper(), samples, symbols, 100, np.array([[200, 450]]))
    assert found.tolist() == [[10, 90], [90, 170], [500, 580], [580, 2_000]]


@pytest.mark.parametrize("ms", [200, 250, 400, 1_200])
def test_every_rr_figure_shows_at_the_standard_speed(qapp, ms):
    class Recorder(QPainter):
        def drawText(self, *arguments):
            written.append(arguments[-1])

    written, times, image = [], np.arange(0.1, 8, ms / 1000), QImage(840, 300, QImage.Format.Format_RGB32)
    with Recorder(image) as painter:
        paint_intervals(painter, paper(), np.column_stack([times[:-1], times[1:]]), LIGHT)
    assert written == [str(ms)] * (len(times) - 1)
