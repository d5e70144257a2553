"""The controls above the ECG that have some logic of their own."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.ecg.display_filters import Filters
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.widgets import icon_button, row, tip
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.viewer import edits
from qrsapp.gui.viewer.leads import Rows, stacked, three_by_four, usual_order

FILTER_ACTS = Act.BASELINE_FILTER, Act.MAINS_50, Act.MAINS_60, Act.MUSCLE_FILTER


class MenuButton(QToolButton):
    """A button that opens a menu of its own."""

    def __init__(self, text: str, hint: str) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setText(f"{text} ▾")
        self.setToolTip(tip(hint))
        self.setMenu(QMenu(self))


class FiltersButton(MenuButton):
    """The display filters. Their actions hold the choice, so that every view of the ECG has the same."""

    changed = Signal()

    def __init__(self, acts: Actions) -> None:
        super().__init__("Filters", "Filters change only what is shown and printed here")
        self._acts = acts
        self.setCheckable(True)
        for act in FILTER_ACTS:
            self.menu().addAction(acts[act])
            acts[act].toggled.connect(self._follow)
        self._follow()

    @property
    def filters(self) -> Filters:
        """Those that are on."""
        baseline, fifty, sixty, muscle = (self._acts[act].isChecked() for act in FILTER_ACTS)
        return Filters(baseline, 50 if fifty else 60 * sixty, muscle)

    def nextCheckState(self) -> None:
        """It is down while a filter is on, not because it was clicked."""

    def _follow(self) -> None:
        self.setChecked(bool(self.filters.names))
        self.changed.emit()


class LeadsButton(MenuButton):
    """Which leads are shown. A choice holds for as long as the records have the same leads."""

    changed = Signal()
    all_chosen = Signal()

    def __init__(self, acts: Actions) -> None:
        super().__init__("Leads", "The leads on show")
        self._twelve = acts[Act.TWELVE_LEADS]
        self._leads: tuple[str, ...] = ()
        self._chosen: set[int] = set()  # empty until the user chooses
        self._usual: set[int] = set()
        self.menu().aboutToShow.connect(self._fill)

    @property
    def has_twelve(self) -> bool:
        """Whether the record has the twelve standard leads."""
        return bool(three_by_four(self._leads))

    @property
    def rows(self) -> Rows:
        """The chosen leads, as they are to be laid out."""
        sheet = three_by_four(self._leads) if self._twelve.isChecked() else ()
        return (
            sheet
            or stacked(lead for lead in usual_order(self._leads) if lead in (self._chosen or self._usual))
            or ((0,),)
        )

    def offer(self, leads: tuple[str, ...], tall: bool) -> None:
        """Take a record's leads. Two are shown at first, or on a `tall` paper all three of a Holter's."""
        self._usual = set(range(3 if tall and len(leads) == 3 else 2))
        if leads != self._leads:
            self._leads, self._chosen = leads, set()

    def _fill(self) -> None:
        menu, shown = self.menu(), {lead for row in self.rows for lead in row}
        menu.clear()
        if self.has_twelve:
            menu.addAction(self._twelve)
        menu.addAction("All leads, one under another", self._choose_all)
        menu.addSeparator()
        for lead in usual_order(self._leads):
            alone = len(self.rows[0]) > 1
            toggled = {lead} if alone else shown ^ {lead}
            action = menu.addAction(self._leads[lead].replace("&", "&&"), partial(self._choose, toggled))
            action.setCheckable(True)
            action.setChecked(lead in shown and not alone)

    def _choose(self, leads: set[int]) -> None:
        self._chosen = leads or self._chosen
        self._twelve.setChecked(False)
        self.changed.emit()

    def _choose_all(self) -> None:
        self._choose(set(range(len(self._leads))))
        self.all_chosen.emit()


class EpisodeButtons(QWidget):
    """What can be done with the current episode. Hidden when there is none."""

    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__()
        self._workspace = workspace
        self.confirm, self.reject, self.edit = (
            icon_button(
                act.value.icon, f"{title} ({act.keys_text.split(' or ')[0]})", acts[act].trigger, text
            )
            for act, text, title in (
                (Act.CONFIRM_EPISODE, "Confirm", "Confirm the episode"),
                (Act.REJECT_EPISODE, "Reject", "Reject the episode, or remove the note"),
                (Act.NOTE, "Edit", "Edit the note"),
            )
        )
        self.kinds = MenuButton("Type", "Give the episode another type")
        self.kinds.menu().aboutToShow.connect(self._fill_kinds)
        self.setLayout(row(self.confirm, self.edit, self.reject, self.kinds, spacing=0))

    def follow(self, episode: Episode | None) -> None:
        """Show the buttons that apply."""
        is_note = bool(episode and episode.kind == "note")
        markable = bool(episode and episode.kind in edits.MARKED_KINDS)
        self.setVisible(is_note or markable)
        self.confirm.setVisible(markable and episode is not None and episode.origin != Origin.CONFIRMED)
        self.reject.setText("Remove" if is_note else "Reject")
        self.edit.setVisible(is_note)
        self.kinds.setVisible(markable)

    def _fill_kinds(self) -> None:
        episode = self._workspace.episode
        edits.fill_kinds(
            self.kinds.menu(), partial(edits.retype, self._workspace), episode.kind if episode else ""
        )
