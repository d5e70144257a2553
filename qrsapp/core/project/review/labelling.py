"""A project's assisted labelling."""

from typing import TYPE_CHECKING

from qrsapp.core.project.base import ProjectBase

if TYPE_CHECKING:
    from qrsapp.core.project.review.assisted import Review


class LabellingActions(ProjectBase):
    """The part of `Project` that asks a reviewer questions."""

    def review(self, record: str, model: str | None = None) -> "Review":
        """Start or resume assisted review, from the first guess or from one of the project's models."""
        from qrsapp.core.project.review.assisted import Review

        self.refresh()
        return Review(self._journal, record, model)
