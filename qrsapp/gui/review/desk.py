"""The review desk: one question at a time, from a queue over records or a set, or from an audit."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget

from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.project.contents.sittings import QueuePlan
from qrsapp.core.project.review.audit import Audit
from qrsapp.core.project.review.questions import Question
from qrsapp.core.project.review.queue import SHORT_RECORD, Queue
from qrsapp.core.project.review.suggestions import unfinished
from qrsapp.gui.common import words
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.labelling import ClassActions
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.widgets import column
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.review.asking import Asking
from qrsapp.gui.review.outcome import Outcome
from qrsapp.gui.review.session import Moment, moment_of
from qrsapp.gui.review.setup import AuditDialog, Setup

Session = Queue | Audit
_PAUSE_MS = 1_500  # without an answer, after which a long record's suggestions are brought up to date


class ReviewDesk(Panel):
    """While it is `active`, the labelling keys answer its question."""

    changed = Signal()  # a question has opened or closed

    def __init__(self, workspace: Workspace, acts: Actions, classes: ClassActions) -> None:
        changes = workspace.current_changed, workspace.labels_changed, workspace.learning_changed
        super().__init__(workspace, workspace.record_changed, workspace.jobs.ended, *changes)
        self._session: Session | None = None
        self.moment: Moment | None = None
        self._busy = False  # a key pressed now would be for a case that has not been seen yet
        self._asked: tuple[int, int] | None = (
            None  # the record position and row at which the question was shown
        )
        self._own_sight = workspace.sight  # the user's choice, which comes back when no question is open
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._save_shown)
        self.setup = Setup(workspace, self._start_new, self.begin, self.start_audit, self._show_last_audit)
        self.asking = Asking(
            workspace, acts, classes, self.answer, self.decide, self.stop, self._go_to_question
        )
        steps: dict[str, Callable[[], object]] = {
            "audit": self.start_audit,
            "accept": self._accept,
            "more": self._more,
            "unskip": self._unskip,
            "close": self.stop,
        }
        self.outcome = Outcome(workspace, acts, steps)
        self._pages = QStackedWidget()
        self._pages.setMinimumWidth(760)  # less than its pages need with all their alternatives on show
        for page in (self.setup, self.asking, self.outcome):
            self._pages.addWidget(page)
        self.set_content(column(self._pages, margin=8), "card")
        acts.handle({Act.SKIP: self.skip, Act.YES: lambda: self.decide(True)})

    @property
    def active(self) -> bool:
        """Whether a question is open."""
        return self._question is not None

    # Starting and stopping

    def begin(self) -> None:
        """Go to the open question, or resume what was left, or else start a new queue."""
        state, project = self.workspace.state, self.workspace.project
        audit, sitting = unfinished(state, self._name)
        if self.active:
            self._go_to_question()
        elif audit:
            self._open(lambda _: project.open_audit(audit.name))
        elif sitting:
            self.start(sitting.plan)
        else:
            self.setup.refresh("")
            self._start_new()

    def start(self, plan: QueuePlan) -> None:
        """Start a queue, or resume the reviewer's last if it had this plan."""
        self._open(lambda progress: self.workspace.project.open_queue(plan, progress=progress))

    def start_audit(self, model: str = "") -> None:
        """Offer an audit of the labels or of a model, and start it."""
        project, session = self.workspace.project, self._session
        dialog = AuditDialog(self, list(self.workspace.state.models), model)
        if dialog.exec():
            count, subject, seed = dialog.count.value(), dialog.subject.key, len(self.workspace.state.audits)
            if isinstance(session, Queue) and not subject:
                self._open(partial(session.audit, count, seed))
            else:
                self._open(lambda progress: project.audit(count, model=subject, seed=seed, progress=progress))

    def label_record(self) -> None:
        """Ask about the record on show alone."""
        state, record = self.workspace.state, self.workspace.record
        assert record
        if len(state.records) == 1:
            self.begin()
        elif (sitting := unfinished(state, self._name)[1]) and sitting.plan.records == (record.id,):
            self.start(sitting.plan)
        else:
            self.start(self.setup.plan_for(record))

    def label_set(self) -> None:
        """Walk the active learning set."""
        if chosen := self.workspace.learning_set:
            self.start(QueuePlan(set=chosen.name, blind=self.setup.blind.isChecked()))

    def audit_model(self) -> None:
        """Offer an audit of the active model."""
        if model := self.workspace.model:
            self.start_audit(model.name)

    def stop(self) -> None:
        """Leave the queue or the audit. It can be resumed."""
        if isinstance(session := self._session, Queue):
            if self.active:
                self.workspace.edit(partial(session.save_suggestions, None))
            self.workspace.edit(lambda _: self.workspace.project.close_queue(session))
        self._show(None, None)

    # Answering

    def answer(self, symbol: str) -> None:
        """Answer for the current case. In a queue it need not be the one asked about."""
        question, session, workspace = self._question, self._session, self.workspace
        if question is None or session is None or workspace.record is None or self._busy:
            return
        record, elsewhere = workspace.record.name, not self._on_question
        if question.episode and not elsewhere:
            self.decide(False) if symbol == "N" else workspace.said.emit("Answer Y or N, or K to skip.")
        elif elsewhere and isinstance(session, Audit):
            workspace.said.emit("An audit takes an answer only for the case that it asks about. Here it is.")
            self._go_to_question()
        elif self.moment and self.moment.standing and record not in self.moment.standing.errors:
            workspace.relabel(symbol)
        else:
            self._advance(
                partial(session.answer, record, int(workspace.state.samples[workspace.current]), symbol)
            )

    def decide(self, present: bool) -> None:
        """Say whether the episode that is asked about is there."""
        question, session = self._question, self._session
        if question and question.episode and isinstance(session, Queue) and self._on_question:
            self._advance(partial(session.answer_episode, question.record, question.episode, present))

    def skip(self) -> None:
        """Pass over the question."""
        question, session = self._question, self._session
        if question and isinstance(session, Queue):
            self._advance(partial(session.skip, question.record, question.sample, question.episode))
        elif question and session:
            self._advance(partial(session.skip, question.record, question.sample))

    def back(self) -> None:
        """Go to the question before, to answer it anew."""
        if self._session and self.moment and self.moment.can_go_back:
            self._advance(self._session.back)
        else:
            self.workspace.said.emit("There is no earlier question.")

    def refresh(self) -> None:
        """Show the page that suits the session, and follow any edit that was made elsewhere."""
        state, moment, question = self.workspace.state, self.moment, self._question
        if not state.count:
            self.show_notice(
                "No beats were found", "Add some with the pencil above the strip, or add a record."
            )
            return
        if self._busy and moment is None:
            self.show_notice("Preparing the first question…", "")
            return
        self.show_content()
        if moment is None:
            self.setup.refresh(self._resumable())
            self._pages.setCurrentWidget(self.setup)
        elif moment.state is not state:
            self._advance(lambda: None, follow=True)
        elif question:
            self.asking.show_moment(moment, question, self._on_question)
            if self._pages.currentWidget() is not self.asking:
                self._pages.setCurrentWidget(self.asking)
                self.asking.setFocus()
        else:
            self._show_outcome(moment)

    @property
    def _question(self) -> Question | None:
        return self.moment.question if self.moment else None

    @property
    def _on_question(self) -> bool:
        return self._asked == (self.workspace.position, self.workspace.current)

    @property
    def _name(self) -> str:
        return " ".join(self.setup.name.text().split())

    def _resumable(self) -> str:
        audit, sitting = unfinished(self.workspace.state, self._name)
        if audit:
            return f"{audit.name.lower()}, at {audit.answered:,} of {audit.count:,}"
        return f"after {words.counted(len(sitting.steps), 'questions')}" if sitting else ""

    def _show_outcome(self, moment: Moment) -> None:
        if moment.audit and moment.audit.answered:
            self.outcome.show_audit(moment.audit, moment.waiting)
        elif moment.standing and moment.plan:
            self.outcome.show_queue(moment.plan, moment.standing, moment.waiting)
        else:
            self.stop()
        self._pages.setCurrentWidget(self.outcome)

    def _start_new(self) -> None:
        self.start(self.setup.plan())

    def _show_last_audit(self) -> None:
        name = [
            each.name for each in self.workspace.state.audits.values() if each.finished and each.answered
        ][-1]
        self._open(lambda _: self.workspace.project.open_audit(name))

    def _more(self) -> None:
        if isinstance(session := self._session, Audit):
            self._advance(lambda: session.extend(session.stored.count))
        elif session:
            self.start(session.plan)

    def _unskip(self) -> None:
        if isinstance(self._session, Queue):
            self._advance(self._session.unskip)

    def _accept(self) -> None:
        session, project = self._session, self.workspace.project

        def accept(progress: Progress) -> str:
            if isinstance(session, Audit):
                count = project.accept_all(
                    [each.name for each in project.state.records if each.id in session.stored.records],
                    progress=progress,
                )
            else:
                count = session.accept(progress) if session else 0
            return f"Accepted {words.counted(count, 'suggestions')}. Ctrl+Z undoes it."

        self.workspace.edit(accept, self.workspace.said.emit)

    # Work on the other thread

    def _open(self, make: Callable[[Progress], Session]) -> None:
        if self._busy:
            return
        project, name = self.workspace.project, self._name

        def work(progress: Progress) -> tuple[Session, Moment]:
            project.reviewer = name
            session = make(progress.part(0, 0.8))
            return session, moment_of(project, session, progress.part(0.8, 1))

        self._show(None, None)
        self._busy = True
        self.workspace.jobs.task(
            self, "Preparing the questions", work, lambda found: self._arrived(*found), self._failed
        )

    def _advance(self, step: Callable[[], object], follow: bool = False) -> None:
        session, project, before = self._session, self.workspace.project, self.moment
        if self._busy or session is None or before is None:
            return

        def work(progress: Progress) -> Moment:
            step()
            return moment_of(project, session, progress)

        def done(moment: Moment) -> None:
            if self._session is session:
                undone = moment.answered < before.answered
                self._arrived(session, moment, go=not follow or undone or self._on_question)
            self._busy = False

        self._busy = True
        self._pause.stop()
        self.workspace.jobs.edit(self, work, done, self._failed)

    def _arrived(self, session: Session, moment: Moment, go: bool = True) -> None:
        ended, self._busy = self.active and moment.question is None, False
        self._show(session, moment)
        if go:
            self._go_to_question()
        self._pause.start()
        if ended and isinstance(session, Queue):
            self.workspace.edit(lambda progress: session.save_suggestions(None, progress))

    def _failed(self, error: Exception) -> None:
        self._busy = False
        self._show(None, None)
        if not isinstance(error, CancelledError):
            self.workspace.jobs.failed.emit(error)

    def _show(self, session: Session | None, moment: Moment | None) -> None:
        """While a question is open, no view shows a label of a file or of another reviewer."""
        workspace = self.workspace
        if not self.active:
            self._own_sight = workspace.sight
        self._session, self.moment = session, moment
        sight = moment.sight(self._own_sight) if moment else self._own_sight
        workspace.see(sight._replace(review=workspace.sight.review))
        self.invalidate()
        self.changed.emit()

    def _go_to_question(self) -> None:
        workspace, question = self.workspace, self._question
        if question is None or all(each.name != question.record for each in workspace.state.records):
            return
        if workspace.position != (position := workspace.state.position(question.record)):
            workspace.show_record(position)
        if question.episode:
            workspace.go_to_time(question.sample, question.episode)
        else:
            workspace.choose_episode(None)
            workspace.go_near(question.sample)  # the beat itself may just have been moved or deleted
        self._asked = workspace.position, workspace.current
        self.invalidate()

    def _save_shown(self) -> None:
        session, workspace, record = self._session, self.workspace, self.workspace.record
        standing = self.moment and self.moment.standing
        if not (isinstance(session, Queue) and standing and record and record.name in standing.errors):
            return
        if workspace.span.stop - workspace.span.start > SHORT_RECORD or not self._on_question:
            workspace.jobs.chore(
                self, "Updating the suggestions", partial(session.save_suggestions, [record.name])
            )
