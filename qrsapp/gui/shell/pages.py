"""The two workplaces, Review and Learn, and the pages of each."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from qrsapp.core.project.contents.state import State
from qrsapp.gui.casespace.panel import CaseSpace
from qrsapp.gui.common.actions import Act, Actions, Need
from qrsapp.gui.common.labelling import ClassActions
from qrsapp.gui.common.panel import Panel
from qrsapp.gui.common.workspace import Workspace
from qrsapp.gui.review.agreement import ReviewersPage
from qrsapp.gui.review.desk import ReviewDesk
from qrsapp.gui.review.gallery import Gallery
from qrsapp.gui.spaces.editor import SpaceEditor
from qrsapp.gui.training.results import ResultsPage
from qrsapp.gui.training.sets import SetsPage
from qrsapp.gui.training.studies import StudiesPage
from qrsapp.gui.viewer.disclosure import Disclosure

Maker = Callable[[Workspace, Actions, ClassActions], Panel]


class Workplace(Enum):
    """An arrangement of the linked views."""

    REVIEW = "Review"
    LEARN = "Learn"


class Page(NamedTuple):
    """A tab of a workplace: the panel above the ECG, and which of the other views stand round it."""

    make: Maker | None  # None where the ECG is the whole page
    workplaces: tuple[Workplace, ...]
    share: float = 0.55  # of the height, until the user moves the divider; the ECG has the rest
    with_beats: bool = True  # the ECG and the current beat show beside it
    with_records: bool = True


def suits(page: Act, state: State) -> bool:
    """Whether a page can show a project's kind of cases."""
    return state.can.show_signal or Need.ECG not in page.value.needs


def _taking_actions(panel: Callable[[Workspace, Actions], Panel]) -> Maker:
    return lambda workspace, acts, _: panel(workspace, acts)


_REVIEW, _LEARN = (Workplace.REVIEW,), (Workplace.LEARN,)
PAGES = {
    Act.PAGE_ECG: Page(None, _REVIEW),
    Act.PAGE_DISCLOSURE: Page(_taking_actions(Disclosure), _REVIEW, 0.62),
    Act.PAGE_REVIEW: Page(ReviewDesk, _REVIEW, 0.36),
    Act.PAGE_SPACE: Page(lambda workspace, *_: CaseSpace(workspace), _LEARN),
    Act.PAGE_GALLERY: Page(lambda workspace, *_: Gallery(workspace), (*_REVIEW, *_LEARN), 0.5),
    Act.PAGE_REVIEWERS: Page(_taking_actions(ReviewersPage), _REVIEW, 0.42),
    Act.PAGE_SETS: Page(_taking_actions(SetsPage), _LEARN),
    Act.PAGE_RESULTS: Page(_taking_actions(ResultsPage), _LEARN, 0.6, with_records=False),
    Act.PAGE_STUDIES: Page(_taking_actions(StudiesPage), _LEARN, with_beats=False, with_records=False),
    Act.PAGE_EDITOR: Page(_taking_actions(SpaceEditor), _LEARN, with_beats=False, with_records=False),
}
