"""A queue or an audit at work behind the review desk. Only the thread that edits touches it."""

from dataclasses import dataclass

from qrsapp.core.progress import Progress
from qrsapp.core.project import Project
from qrsapp.core.project.contents.audits import StoredAudit
from qrsapp.core.project.contents.sittings import QueuePlan
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.review import suggestions
from qrsapp.core.project.review.audit import Audit
from qrsapp.core.project.review.questions import Question, Standing
from qrsapp.core.project.review.queue import SHORT_RECORD, Queue
from qrsapp.gui.common.workspace import Sight, prepared


@dataclass(frozen=True, eq=False)
class Moment:
    """All that the desk shows of a session, taken at one time. It has a `standing` or an `audit`."""

    state: State
    reviewer: str
    question: Question | None
    can_go_back: bool
    answered: int
    waiting: int  # suggestions to accept, once there is no question
    plan: QueuePlan | None = None
    standing: Standing | None = None
    audit: StoredAudit | None = None

    @property
    def others_have_labelled(self) -> bool:
        """Whether a file or another reviewer has stated a label or an episode."""
        episodes = (each.author for stated in self.state.stated.values() for each in stated)
        return bool({*self.state.labels.authors, *episodes} - {self.reviewer})

    @property
    def hides_suggestions(self) -> bool:
        """Whether nothing that a model thinks may be on screen."""
        return self.question is not None and (self.plan is None or self.plan.blind)

    def sight(self, own: Sight) -> Sight:
        """How a reviewer who chose to see the labels in one way sees them at this moment."""
        if self.question is None:
            return own
        blind = self.reviewer if own.blind or self.others_have_labelled else ""
        return own._replace(blind=blind, suggestions=own.suggestions and not self.hides_suggestions)


def moment_of(project: Project, session: Queue | Audit, progress: Progress) -> Moment:
    """Find the next question, with the suggestions round it up to date unless its record is a long one."""
    moment = (
        _of_audit(project, session) if isinstance(session, Audit) else _of_queue(project, session, progress)
    )
    return prepared(project, moment, moment.sight(Sight(review=True)))


def _of_audit(project: Project, audit: Audit) -> Moment:
    question, stored = audit.question(), audit.stored
    if question is None and stored.answered:
        _ = stored.estimates, stored.error_rate, stored.answers_to_halve
    state = project.state
    waiting = 0 if question else suggestions.waiting(state, stored.records)
    return Moment(
        state, project.reviewer, question, audit.can_go_back, stored.answered, waiting, audit=stored
    )


def _of_queue(project: Project, queue: Queue, progress: Progress) -> Moment:
    question = queue.question(progress=progress)
    if question and len(project.state.samples[project.state.span(question.record)]) <= SHORT_RECORD:
        queue.save_suggestions([question.record])
    standing, state = queue.standing(), project.state
    waiting = 0 if question else suggestions.waiting(state, queue.plan.records)
    steps = standing.can_go_back, standing.answered
    return Moment(state, project.reviewer, question, *steps, waiting, queue.plan, standing)
