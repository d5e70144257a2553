"""The wizard's questions. Each page starts with a good answer."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QDoubleSpinBox,
    QListWidget,
    QListWidgetItem,
    QRadioButton,
    QScrollArea,
    QWizardPage,
)

from qrsapp.core.ecg.features.spaces import SUMMARIES
from qrsapp.core.project.contents.splits import CHOSEN, SPLIT_TITLES, SPLITS, has_both_halves
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.learning.sets import BARRED_RHYTHMS, DEFAULT_COUNT
from qrsapp.core.recruit import METHODS, Spacing
from qrsapp.gui.common import words
from qrsapp.gui.common.messages import form
from qrsapp.gui.common.plots import SpacingPlot
from qrsapp.gui.common.widgets import Part, block, button, column, holder, label, number_box, row

_RHYTHMS = {
    "VF": ("VF",),
    "Noise": ("noise", "lost"),
    "AF or flutter": ("AF", "flutter"),
    "Runs": ("SVT", "IVR", "VT"),
    "Bigeminy or trigeminy": ("bigeminy", "trigeminy"),
    "Pacing": ("paced",),
}


class Page(QWizardPage):
    """A page with a heading and a sentence under it."""

    def lay_out(self, title: str, explanation: str, *parts: Part) -> None:
        """Put the parts under the heading."""
        heading = column(label(title, "heading"), label(explanation, "muted", wrap=True), spacing=2)
        self.setLayout(column(heading, *parts, margin=8, spacing=12))


class Options(QButtonGroup):
    """Radio buttons, each above a sentence that explains it."""

    def __init__(self, page: Page, entries: dict[str, tuple[str, str]], chosen: str) -> None:
        super().__init__(page)
        self.radios = {key: QRadioButton(title.replace("&", "&&")) for key, (title, _) in entries.items()}
        self.listing = column(spacing=1)
        for key, radio in self.radios.items():
            self.addButton(radio)
            sentence = label(entries[key][1], "muted", wrap=True)
            sentence.setContentsMargins(20, 0, 0, 9)
            self.listing.addWidget(radio)
            self.listing.addWidget(sentence)
        self.listing.addStretch()
        self.radios[chosen].setChecked(True)

    @property
    def key(self) -> str:
        """The option that is chosen."""
        return next(key for key, radio in self.radios.items() if radio.isChecked())


class RecordList(QListWidget):
    """The project's records, each with a tick."""

    def __init__(self, state: State, title: str, ticked: bool) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self._names = [record.name for record in state.records]
        for position, record in enumerate(state.records):
            span = state.span_at(position)
            QListWidgetItem(f"{record.title}  ·  {words.counted(span.stop - span.start, state.noun)}", self)
        self._tick(ticked)
        ticks = row(
            button("All", partial(self._tick, True)), button("None", partial(self._tick, False)), None
        )
        self.titled = holder(
            column(label(title, "strong"), (holder(column(self, margin=2), "card"), 1), ticks)
        )

    @property
    def ticked(self) -> list[str]:
        """The names of the ticked records."""
        return [
            name for n, name in enumerate(self._names) if self.item(n).checkState() == Qt.CheckState.Checked
        ]

    def _tick(self, ticked: bool) -> None:
        with QSignalBlocker(self):
            for number in range(self.count()):
                self.item(number).setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
        self.itemChanged.emit(self.item(0))


class RecordsPage(Page):
    """Which records to use, and what to hold out."""

    def __init__(self, state: State, use_paper: Callable[[], None]) -> None:
        super().__init__()
        self.records, self.test = RecordList(state, "Records", True), RecordList(state, "Test on", False)
        entries = {key: (SPLIT_TITLES[key], f"{text}.") for key, text in SPLITS.items()}
        self.split = Options(self, entries, "patients")
        if not has_both_halves(state.records):
            block(self.split.radios["ds1-ds2"], "This needs MIT-BIH records of both DS1 and DS2.")
        if len(state.records) < 2:
            block(self.split.radios[CHOSEN], "This needs two or more records.")
        self.paper = button(
            "Use the paper’s set-up", use_paper, hint="Random test beats, three parameters, maximum volume"
        )
        right = column(
            label("Kept aside for testing", "strong"), (self.split.listing, 1), row(None, self.paper)
        )
        text = (
            f"Test {state.noun} are never recruited, and nothing is fitted on them. "
            "Patients with few or no labels are not drawn for the test."
        )
        parts = row((self.records.titled, 2), (right, 3), (self.test.titled, 2), spacing=24)
        self.lay_out("Records and test split", text, (parts, 1))
        self.paper.setVisible(state.can.show_signal)
        self.test.titled.hide()
        self.split.radios[CHOSEN].toggled.connect(self.test.titled.setVisible)
        for changed in (self.records.itemChanged, self.test.itemChanged, self.split.buttonToggled):
            changed.connect(self.completeChanged)

    @property
    def tested(self) -> list[str]:
        """The records that the user chose to test on, if that is the split."""
        return self.test.ticked if self.split.key == CHOSEN else []

    def isComplete(self) -> bool:
        """There must be something to learn from and, if the user is to choose it, something to test on."""
        used, tested = set(self.records.ticked), set(self.tested)
        return bool(used - tested) and (self.split.key != CHOSEN or bool(used & tested))


class SpacePage(Page):
    """Which space to recruit in."""

    def __init__(self, state: State) -> None:
        super().__init__()
        summaries = (
            {"full": "Every parameter, each on a standard scale."}
            if (not state.can.show_signal)
            else SUMMARIES
        )
        titles, entries = words.space_titles(state), {}
        for name in sorted(state.spaces, key=lambda name: name != "full"):
            size = words.counted(len(state.spaces[name].dimensions), "dimensions")
            entries[name] = titles[name], f"{summaries.get(name, '')} {size}.".strip()
        self.space = Options(self, entries, "full")
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFrameShape(QScrollArea.Shape.NoFrame)
        scroller.setWidget(holder(self.space.listing))
        self.lay_out("Space", f"The space decides which {state.noun} count as alike.", (scroller, 1))


class MethodPage(Page):
    """Which method, and which rhythms to leave out."""

    def __init__(self, state: State) -> None:
        super().__init__()
        entries = {name: (method.title, method.summary) for name, method in reversed(METHODS.items())}
        self.method = Options(self, entries, state.default_method)
        for name, method in METHODS.items():
            if method.reads_labels and not state.cases.class_counts().any():
                block(self.method.radios[name], f"This reads labels, and these {state.noun} have none yet.")
        self.rhythms = {title: QCheckBox(title) for title in _RHYTHMS}
        for title, box in self.rhythms.items():
            box.setChecked(_RHYTHMS[title][0] in BARRED_RHYTHMS)
        barred = holder(row(label("Leave out beats in", "strong"), *self.rhythms.values(), None, spacing=12))
        self.lay_out("Method", f"How the {state.noun} are chosen.", (self.method.listing, 1), barred)
        barred.setVisible(state.can.read_rhythm)

    @property
    def barred_rhythms(self) -> list[str]:
        """The rhythms in which no beat is to be recruited."""
        return [name for title, box in self.rhythms.items() if box.isChecked() for name in _RHYTHMS[title]]


class SizePage(Page):
    """When to stop: at a count, or at a distance."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.by_count, self.by_distance = (
            QRadioButton(f"A number of {state.noun}"),
            QRadioButton("A distance"),
        )
        self.by_count.setChecked(True)
        self.count = number_box(1, 1_000_000, DEFAULT_COUNT)
        self.distance = QDoubleSpinBox(decimals=3, minimum=0.001, maximum=1e6, singleStep=0.01)
        self.seed = number_box(0, 999_999, 0)
        self.plot, self.reading = SpacingPlot(), label(role="muted", wrap=True)
        self._histogram = holder(column((self.plot, 1), self.reading))
        self._spacing: Spacing | None = None
        fields = form()
        for title, field in (
            (self.by_count, self.count),
            (self.by_distance, self.distance),
            (label("Seed"), self.seed),
        ):
            title.setFixedHeight(field.sizeHint().height())  # so that the two stand level
            fields.addRow(title, field)
            field.setFixedWidth(130)
        self.lay_out(
            "Size", "When to stop. The same seed gives the same set.", fields, (self._histogram, 100), None
        )
        self.by_distance.toggled.connect(self._show)
        self.distance.valueChanged.connect(self._show)

    def offer_distance(self, offered: bool) -> None:
        """Allow a distance to stop at, or not."""
        block(self.by_distance, "" if offered else "Only the paper’s two methods stop at a distance.")
        if not offered:
            self.by_count.setChecked(True)
        self._histogram.setVisible(offered)
        self._spacing = None
        self.plot.clear()
        self.reading.setText("Measuring distances…")
        self._show()

    def show_spacing(self, spacing: Spacing) -> None:
        """Show the histogram of pair distances."""
        self._spacing = spacing
        if not self.by_distance.isChecked():
            self.distance.setValue((spacing.low + spacing.high) / 2)
        self._show()

    def _show(self) -> None:
        by_distance = self.by_distance.isChecked()
        block(self.count, "Choose to stop at a number first." if by_distance else "")
        block(self.distance, "" if by_distance else "Choose to stop at a distance first.")
        if self._spacing:
            spacing = self._spacing.around(self.distance.value()) if by_distance else self._spacing
            self.plot.show_spacing(spacing)
            solved = "" if by_distance else " For a number, the spacing that gives it is solved for."
            self.reading.setText(words.spacing_text(spacing) + solved)
