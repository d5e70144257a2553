"""A project's assisted labelling."""

from collections.abc import Sequence

import numpy as np

from qrsapp.core.errors import InputError, choose
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.base import RowList, clean_name
from qrsapp.core.project.contents.sittings import QueuePlan
from qrsapp.core.project.review import suggestions
from qrsapp.core.project.review.actions import EditActions
from qrsapp.core.project.review.assisted import Review
from qrsapp.core.project.review.audit import Audit, start_audit
from qrsapp.core.project.review.queue import Queue
from qrsapp.core.project.review.suggester import Suggester


class LabellingActions(EditActions):
    """The part of `Project` that asks a reviewer questions."""

    _queue: Queue | None = None  # the latest, whose suggestions may be newer than those stored

    def queue(
        self,
        reviewer: str | None = None,
        *,
        records: Sequence[str] | None = None,
        set: str | None = None,
        rows: RowList | None = None,
        deciding: bool = False,
        answers: int | None = None,
        minutes: float | None = None,
        model: str | None = None,
        blind: bool = False,
        seed: int = 0,
        progress: Progress = SILENT,
    ) -> Queue:
        """Start a queue of questions, or resume the reviewer's last one if it had the same settings.

        It asks wherever an answer is worth most in `records`, by default in all. With `set` it walks a
        learning set in order of recruitment, and with `rows` those cases, whose answers settle disagreements
        if `deciding`. `answers` and `minutes` are budgets. `model` replaces the first guess. `blind` hides
        the suggestions.
        """
        state = self.refresh()
        if set is not None:
            choose("learning set", set, state.sets)
        keys = None if rows is None else tuple(self._keys(rows).tolist())
        model = state.model(model).name if model else ""
        plan = QueuePlan(
            self._record_ids(records), set or "", keys, deciding, answers, minutes, model, blind, seed
        )
        return self.open_queue(plan, reviewer, progress)

    def open_queue(self, plan: QueuePlan, reviewer: str | None = None, progress: Progress = SILENT) -> Queue:
        """As `queue`, for a plan such as that of `state.sittings[reviewer]`."""
        self._check_has_cases()
        self._queue = None
        self._queue = Queue(self._journal, self._name(reviewer), plan, progress)
        return self._queue

    def close_queue(self, queue: Queue) -> None:
        """Let go of a queue's memory. Save its suggestions first. Its settings still resume it."""
        if self._queue is queue:
            self._queue = None

    def audit(
        self,
        count: int = 200,
        *,
        model: str | None = None,
        reviewer: str | None = None,
        records: Sequence[str] | None = None,
        seed: int = 0,
        progress: Progress = SILENT,
    ) -> Audit:
        """Start or resume an audit of a model's predictions, or else of the reviewer's suggestions."""
        self._check_has_cases()
        suggester = self._suggester(records, reviewer, progress.part(0, 0.4), whole=bool(model))
        name = self.state.model(model).name if model else ""
        return start_audit(self._journal, suggester, count, seed, name, progress.part(0.4, 1))

    def accept_all(
        self, records: Sequence[str] | None = None, reviewer: str | None = None, progress: Progress = SILENT
    ) -> int:
        """Accept what a reviewer's answers suggest in some records, or in all.

        Returns the number of cases.
        """
        suggester = self._suggester(records, reviewer, progress.part(0, 0.4))
        return suggestions.accept(self._journal, suggester, progress.part(0.4, 1))

    def open_audit(self, name: str) -> Audit:
        """One of `state.audits`, to go on with it or to extend it."""
        return Audit(self._journal, choose("audit", name, self.refresh().audits).name)

    def review(self, record: str, model: str | None = None) -> Review:
        """Start or resume assisted review of one record, from the first guess or from a model."""
        self.refresh()
        self._queue = None
        return Review(self._journal, record, model)

    def accept(self, record: str) -> None:
        """Accept a record's suggestions, which are the open queue's if it covers the record."""
        if self._queue and record in self._queue.expected_errors():
            self._queue.save_suggestions([record])
        super().accept(record)

    def _suggester(
        self, records: Sequence[str] | None, reviewer: str | None, progress: Progress, whole: bool = False
    ) -> Suggester:
        """It starts from the same model as the reviewer's last queue did."""
        state, name = self.refresh(), self._name(reviewer)
        ids, sitting = state.measured.record_ids, state.sittings.get(name)
        model = sitting.plan.model if sitting and sitting.plan.model in state.models else ""
        positions = np.flatnonzero(np.isin(ids, self._record_ids(records) or ids))
        return Suggester(state, name, positions, model, progress=progress, whole=whole)

    def _check_has_cases(self) -> None:
        if not self.refresh().count:
            raise InputError("The project has no cases yet. Import some records first.")

    def _name(self, reviewer: str | None) -> str:
        return self.reviewer if reviewer is None else clean_name(reviewer)

    def _record_ids(self, records: Sequence[str] | None) -> tuple[int, ...]:
        if records is None:
            return ()
        if not len(records):
            raise InputError("Choose at least one record.")
        return tuple(
            sorted(
                {self.state.record(name).id for name in ([records] if isinstance(records, str) else records)}
            )
        )
