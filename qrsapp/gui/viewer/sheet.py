"""A whole sheet of ECG, drawn in the same way on screen and in print."""

from dataclasses import dataclass, replace

from PySide6.QtGui import QPainter

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.arrays import Floats
from qrsapp.core.ecg.display_filters import Filters
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.state import State
from qrsapp.gui.common.theme import Colours
from qrsapp.gui.viewer.bands import Bands
from qrsapp.gui.viewer.beats import paint_beats
from qrsapp.gui.viewer.leads import Rows, paint_leads, place
from qrsapp.gui.viewer.paper import Paper, paint_footer, paint_grid


@dataclass(frozen=True, eq=False)
class Sheet:
    """What is drawn, apart from the signal. Nothing in it changes, so any thread may paint it."""

    state: State
    labels: Labels
    position: int  # of the record
    bands: Bands
    rows: Rows
    usual: Floats | None = None  # each lead's usual reach
    gain: float | None = None  # mm/mV; None for the highest standard gain at which the leads fit
    filters: Filters = Filters()  # those that the signal was read through  # noqa: RUF009 - frozen
    episode: Episode | None = None  # lies over the others

    @property
    def record(self) -> Record:
        """The record that is drawn."""
        return self.state.records[self.position]

    def paint(
        self,
        painter: QPainter,
        paper: Paper,
        trace: tuple[Floats, Floats] | None,
        colours: Colours,
        hairline: float = 0.0,
        caution: str = "",
    ) -> Paper:
        """Paint it with a `thinned` trace of its rows' leads. Gives the paper with the gain that was used."""
        record, paper, cautions = self.record, replace(paper, gain=self.gain or paper.gain), [caution]
        paint_grid(painter, paper, colours, hairline)
        if paper.with_lane:
            self.bands.paint(painter, paper, colours, self.episode)
        if trace:
            traces = place(paper, record, self.rows, trace, self.usual, fit=self.gain is None)
            paper = traces.paper
            paint_leads(painter, traces, record, colours)
            cautions += ["Peaks are cut off at this gain"] * traces.cut
        paint_beats(painter, paper, self.state, self.labels, self.position, self.bands.breaks, colours)
        cautions.append(filters_text(self.filters))
        scale = scale_text(record, paper.speed, paper.gain)
        paint_footer(painter, paper, record.start_s, colours, scale, " · ".join(filter(None, cautions)))
        return paper


def speed_text(speed: float) -> str:
    """A speed in mm/s, in a unit that suits it."""
    unit, seconds = ("s", 1) if speed >= 0.5 else ("min", 60) if speed >= 0.02 else ("h", 3_600)
    return f"{speed * seconds:.3g} mm/{unit}"


def scale_text(record: Record, speed: float, gain: float) -> str:
    """The paper's speed and gain in words. No gain is claimed for a recording that is not in true mV."""
    return f"{speed_text(speed)} · " + (f"{gain:.3g} mm/mV" if record.calibrated else "not calibrated")


def filters_text(filters: Filters) -> str:
    """Which filters are on, or ""."""
    return f"Filtered: {', '.join(filters.names)}" if filters.names else ""
