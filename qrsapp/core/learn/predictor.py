"""A predictor: all that it takes to class a case, in any project or in none."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from qrsapp.core.annotations.scheme import Scheme
from qrsapp.core.arrays import Arrays, Floats, Ints, Mask, Packed, prefixed, take_prefixed
from qrsapp.core.learn.classifiers import Classifier
from qrsapp.core.learn.familiarity import Familiarity
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.space.cases import Cases
from qrsapp.core.space.disease import Template
from qrsapp.core.space.shape import Components
from qrsapp.core.space.space import FittedSpace, Space


@dataclass(frozen=True, eq=False)
class Predictor:
    """A scheme, a fitted space and a classifier, with the stamp of the measurements that it expects."""

    scheme: Scheme
    fitted: FittedSpace
    classifier: Classifier
    stamp: str  # "" for the cases of a table, which are not measured here
    familiarity: Familiarity | None = None  # without one, the classifier says what it has never seen

    def predict(self, cases: Cases, rows: Ints, progress: Progress = SILENT) -> tuple[Ints, Mask]:
        """Each case's class code, and whether it is unlike all that was learned.

        A case that the space cannot place has the code -1, and counts as unlike.
        """
        measurable = self.fitted.can_place(cases, rows)
        placed, first, second = rows[measurable], progress.part(0, 0.5), progress.part(0.5, 1)
        codes, outside = np.full(len(rows), -1, np.int16), np.ones(len(rows), bool)
        codes[measurable] = self.fitted.apply(self.classifier.predict, cases, placed, first)
        if self.familiarity:
            outside[measurable] = self.familiarity.outside(cases, placed, second)
        else:
            outside[measurable] = self.fitted.apply(self.classifier.outside, cases, placed, second)
        return codes, outside

    def probabilities(self, cases: Cases, rows: Ints, progress: Progress = SILENT) -> Floats:
        """(case, class of the scheme). They are all 0 for a case that the space cannot place."""
        measurable = np.flatnonzero(self.fitted.can_place(cases, rows))
        chances = np.zeros((len(rows), len(self.scheme.classes)), np.float32)
        learned = self.fitted.apply(self.classifier.probabilities, cases, rows[measurable], progress)
        chances[np.ix_(measurable, self.classifier.classes)] = learned
        return chances

    def pack(self) -> Packed:
        """As JSON values and plain arrays."""
        settings, arrays = pack_space(self.fitted)
        settings |= {"scheme": asdict(self.scheme), "classifier": self.classifier.kind, "stamp": self.stamp}
        if self.familiarity:
            settings["familiarity"], more = pack_space(self.familiarity.fitted)
            arrays |= prefixed("familiarity:", more | self.familiarity.arrays)
        return settings, arrays | prefixed("classifier:", self.classifier.arrays)

    @classmethod
    def unpack(cls, settings: dict[str, Any], arrays: Arrays) -> Self:
        """The inverse of `pack`. It takes its own entries out of both dictionaries."""
        classifier = Classifier(settings.pop("classifier"), take_prefixed("classifier:", arrays))
        scheme = Scheme.from_dict(settings.pop("scheme"))
        familiarity, own = None, take_prefixed("familiarity:", arrays)
        if "familiarity" in settings:
            familiarity = Familiarity(unpack_space(dict(settings.pop("familiarity")), own), own)
        return cls(scheme, unpack_space(settings, arrays), classifier, settings.pop("stamp"), familiarity)


def pack_space(fitted: FittedSpace) -> Packed:
    """A fitted space as JSON values and plain arrays."""
    settings = {"space": asdict(fitted.space), "templates": [asdict(each) for each in fitted.templates]}
    return settings, prefixed("components:", vars(fitted.components)) if fitted.components else {}


def unpack_space(settings: dict[str, Any], arrays: Arrays) -> FittedSpace:
    """The inverse of `pack_space`. It takes its own entries out of both dictionaries."""
    components = take_prefixed("components:", arrays)
    templates = tuple(map(Template.from_dict, settings.pop("templates")))
    space = Space.from_dict(settings.pop("space"))
    return FittedSpace(space, templates, Components(**components) if components else None)
