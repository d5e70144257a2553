"""The learning sets, and what each covers beside a random set of its size."""

from functools import partial

from qrsapp.core.project.learning.cover import Cover, cover_rows, measure_cover
from qrsapp.core.project.learning.results import split_text
from qrsapp.core.project.learning.sets import unlabelled_rows
from qrsapp.gui.common import words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.housekeeping import housekeeping
from qrsapp.gui.common.messages import Dialog, form
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import ActionButton, Table, button, column, label, number_box, row
from qrsapp.gui.common.workspace import Workspace


class SetsPage(Panel):
    """The list of sets, beside what the active one covers."""

    def __init__(self, workspace: Workspace, acts: Actions) -> None:
        super().__init__(workspace, workspace.learning_changed, workspace.labels_changed)
        self._acts = acts
        self.sets, self.cover = Table(), Table(selectable=False)
        self._about, self._warning = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self._measured: object = None
        self.select = button("Select", self._select, hint="Select this set’s cases")
        self.extend = button("Extend…", self._extend, hint="Recruit more cases into this set")
        self.export = ActionButton(acts[Act.EXPORT_SET], "Export…")
        self.train = button("Train…", acts[Act.PAGE_RESULTS].trigger, "primary")
        self.label = ActionButton(acts[Act.LABEL_SET], "Label this set", "primary")
        self.tidy = housekeeping(self, workspace, "set", lambda: self._name)
        left = column((self.sets, 1), self._about, self._warning)
        foot = row(self.label, self.train, self.export, self.extend, self.select, None, *self.tidy)
        self.set_content(column((row((left, 2), (self.cover, 3), spacing=16), 1), foot, margin=8), "card")
        self.sets.currentCellChanged.connect(lambda number, *_: self._activate(number))

    def refresh(self) -> None:
        """Show the sets as they are now."""
        state, chosen = self.workspace.state, self.workspace.learning_set
        if chosen is None:
            text = f"A learning set is the few {state.noun} that a classifier is taught from."
            self.show_notice(
                "No learning set yet", text, ("Recruit a learning set…", self._acts[Act.RECRUIT].trigger)
            )
            return
        self.show_content()
        rows = [
            [
                words.made_title(state, each),
                f"{len(state.rows_of(each.keys)):,}",
                f"{len(unlabelled_rows(state, each)):,}",
            ]
            for each in state.sets.values()
        ]
        self.sets.fill(["Learning set", state.noun.capitalize(), "To label"], rows)
        self.sets.highlight(list(state.sets).index(chosen.name))
        self.label.setVisible(bool(len(unlabelled_rows(state, chosen))))
        by_hand = f" {len(chosen.pinned)} pinned, {len(chosen.barred)} barred." * bool(
            len(chosen.pinned) + len(chosen.barred)
        )
        rhythms = chosen.barred_rhythms if state.can.read_rhythm else ()
        barred = f" Left out: {', '.join(rhythms)}." if rhythms else ""
        about = (
            f"{words.method_title(chosen.method)}, seed {chosen.seed}.{by_hand}{barred}\n"
            f"Space: {words.space_title(chosen.fitted.space.name)}.\n"
        )
        split = state.splits[chosen.split]
        self.workspace.jobs.view(self, lambda _: about + split_text(state, split), self._show_about)
        stale = "Its records have been edited since it was recruited. " * state.out_of_date(chosen)
        self._warning.setText(stale + chosen.note)
        self._warning.setVisible(bool(stale or chosen.note))
        if (chosen, state.labels_seen()) != self._measured:
            self._measured = chosen, state.labels_seen()
            self.cover.fill(["What it covers"], [["Measuring…"]])
            self.workspace.jobs.view(self, partial(measure_cover, state, chosen), self._show_cover)

    @property
    def _name(self) -> str:
        return self.workspace.learning_set.name if self.workspace.learning_set else ""

    def _show_about(self, text: str) -> None:
        self._about.setText(text)

    def _show_cover(self, covers: dict[str, Cover]) -> None:
        self.cover.fill(["What it covers", "This set", "Random set"], cover_rows(covers))

    def _activate(self, number: int) -> None:
        if 0 <= number < len(self.workspace.state.sets):
            self.workspace.activate(learning_set=list(self.workspace.state.sets)[number])

    def _select(self) -> None:
        self.workspace.select(self.workspace.recruited, self._name, visit=True)

    def _extend(self) -> None:
        dialog, more, name = Dialog(self, f"Extend {self._name}"), number_box(1, 100_000, 50), self._name
        dialog.lay_out(form((f"More {self.workspace.state.noun}", more)), verb="Recruit")
        if dialog.exec():
            work = partial(self.workspace.project.revise_set, name, more.value(), (), ())
            self.workspace.jobs.task(self, "Recruiting", work)
