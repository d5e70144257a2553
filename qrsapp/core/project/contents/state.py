"""A project's contents at one moment. It never changes, so any thread may read it."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import ref

import numpy as np

from qrsapp.core.annotations.episodes import Episode, in_force
from qrsapp.core.annotations.scheme import Scheme
from qrsapp.core.arrays import Floats, Ints, Mask, Texts
from qrsapp.core.ecg.features.parameters import BETA_BLOCKER, FLAWS, PARAMETERS
from qrsapp.core.ecg.features.spaces import built_in_spaces
from qrsapp.core.ecg.rhythm.fibrillation import atrial_episodes
from qrsapp.core.ecg.rhythm.record import BEAT_RHYTHMS, Rhythm
from qrsapp.core.errors import InputError, choose
from qrsapp.core.learn.predictor import Predictor
from qrsapp.core.learn.splits import Role
from qrsapp.core.progress import SILENT, Progress
from qrsapp.core.project.contents.abilities import RECORDINGS, TABLES, Abilities
from qrsapp.core.project.contents.audits import StoredAudit, predictor_digest
from qrsapp.core.project.contents.columns import Measured
from qrsapp.core.project.contents.features import Features
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.contents.record import Record
from qrsapp.core.project.contents.rhythm import Rhythms
from qrsapp.core.project.contents.sittings import Sitting
from qrsapp.core.project.contents.splits import CHOSEN, SPLITS, named_cases, preset_roles, testable_cases
from qrsapp.core.project.contents.tables import in_order_of_appearance, table_parameters, table_space
from qrsapp.core.project.contents.taught import taught
from qrsapp.core.project.contents.values import Calls, LearningSet, Model, Split, Study
from qrsapp.core.space.cases import FILLED, Cases, Parameter
from qrsapp.core.space.disease import Template
from qrsapp.core.space.space import FittedSpace, Space, available_dimensions, fit_space


@dataclass(frozen=True, eq=False)
class State:
    """A *row* is a position among the cases, and a *position* one among the records."""

    records: tuple[Record, ...]
    measured: Measured
    labels: Labels
    stated: dict[str, tuple[Episode, ...]]  # by files and reviewers; by record id, as text
    detected: dict[str, tuple[Episode, ...]]  # in the signal
    templates: tuple[Template, ...]
    saved_spaces: dict[str, Space]
    splits: dict[str, Split]
    sets: dict[str, LearningSet]
    models: dict[str, Model]
    calls: dict[str, Calls]  # of the models whose measurements have been replaced
    studies: dict[str, Study]
    features: dict[str, Features]  # the user's own
    sittings: dict[str, Sitting]  # each reviewer's latest queue
    audits: dict[str, StoredAudit]
    undo_text: str  # what Undo and Redo would do; "" for nothing
    redo_text: str
    rhythms: Rhythms = field(default_factory=Rhythms)

    @property
    def can(self) -> Abilities:
        """What can be done with these cases."""
        return RECORDINGS if not self.records or self.records[0].has_signal else TABLES

    @property
    def count(self) -> int:
        """The number of cases."""
        return len(self.measured)

    @property
    def samples(self) -> Ints:
        """Each beat's sample in its recording, or each case's row in its table."""
        return self.measured.sample

    @property
    def record_positions(self) -> Ints:
        """The position of each case's record."""
        return self.measured.record

    @property
    def authors(self) -> tuple[str, ...]:
        """The annotators of files and the reviewers who have labelled a case."""
        return self.labels.authors

    @property
    def scheme(self) -> Scheme:
        """The classes that are learned, scored and exported."""
        return self.labels.scheme

    @cached_property
    def simulated(self) -> bool:
        """Whether any record is of a simulated patient."""
        return any(record.simulated for record in self.records)

    @property
    def noun(self) -> str:
        """What the cases are called, in the plural."""
        return "beats" if self.can.show_signal else "cases"

    @cached_property
    def cases(self) -> Cases:
        """The cases as spaces take them, with the labels that may be learned from."""
        columns, per_record = self.measured.columns, {}
        if not self.can.show_signal:
            parameters = table_parameters(columns)
        else:
            parameters = (*(each for each in PARAMETERS if each.key in columns), BETA_BLOCKER)
            per_record[BETA_BLOCKER.key] = np.array([r.beta_blocker for r in self.records], np.float32)
        own = {k: v for each in self.features.values() for k, v in each.columns(self.measured).items()}
        filled = (key.removesuffix(FILLED) for key in columns if key.endswith(FILLED))
        return Cases(
            (*parameters, *(parameter for each in self.features.values() for parameter in each.parameters)),
            columns | own,
            self.measured.flaw == 0,
            self.measured.record,
            self.labels.learnable,
            self.labels.classes,
            self.measured.waves if self.can.compare_shapes else None,
            per_record,
            frozenset([*own, *filled]),
        )

    @cached_property
    def dimensions(self) -> dict[str, Parameter]:
        """All that a space can have as a dimension, by key."""
        return available_dimensions(self.cases, self.templates)

    @cached_property
    def spaces(self) -> dict[str, Space]:
        """The built-in spaces, then the user's."""
        if not self.can.show_signal:
            return {"full": table_space(self.measured.keys)} | self.saved_spaces
        return built_in_spaces(self.templates) | self.saved_spaces

    @cached_property
    def patients(self) -> tuple[Texts, Ints]:
        """The patients' names, and each case's position among them."""
        if not self.can.show_signal:
            return in_order_of_appearance(self.measured.arrays["patient"])
        names, position = np.unique(np.array([r.patient for r in self.records], str), return_inverse=True)
        return names, position[self.measured.record]

    @cached_property
    def patient_count(self) -> int:
        """How many `patients` there are."""
        return len({r.patient for r in self.records}) if self.can.show_signal else len(self.patients[0])

    @cached_property
    def default_method(self) -> str:
        """Boundary where there are classes to tell apart, and coverage where labels are mostly lacking."""
        counts = self.cases.class_counts()
        enough = counts.sum() >= min(1_000, len(self.cases) / 2)
        return "boundary" if enough and np.count_nonzero(counts) > 1 else "coverage"

    @property
    def made(self) -> dict[tuple[str, str], LearningSet | Model | Study]:
        """The learning sets, models and studies, by kind and name."""
        made: dict[tuple[str, str], LearningSet | Model | Study] = {}
        for kind, shelf in (("set", self.sets), ("model", self.models), ("study", self.studies)):
            made |= {(kind, name): shelf[name] for name in shelf}
        return made

    def position(self, record: str) -> int:
        """The position of the record with a name."""
        return choose("record", str(record), self._positions)

    def span(self, record: str) -> slice:
        """The rows of a record's cases."""
        return self.measured.span(self.position(record))

    def record(self, name: str) -> Record:
        """The record with a name."""
        return self.records[self.position(name)]

    def span_at(self, position: int) -> slice:
        """The rows of the record at a position."""
        return self.measured.span(position)

    def rows_in(self, position: int) -> Ints:
        """The rows of the record at a position, as an array."""
        return np.arange(*self.measured.starts[position : position + 2])

    def record_of(self, row: int) -> Record:
        """The record that a case belongs to."""
        return self.records[int(self.measured.record[row])]

    def flaw(self, row: int) -> str:
        """Why a case cannot be measured, or ""."""
        return FLAWS.get(int(self.measured.flaw[row]), "")

    def case_id(self, row: int) -> str:
        """What a table calls one of its cases."""
        return str(self.measured.arrays["id"][row] or self.samples[row])

    def profile(self, row: int) -> Floats:
        """A table's case as each parameter's place in its range, 0..1."""
        return self.measured.profile(row)

    def roles(self, split: Split) -> Ints:
        """Each case's `Role` in a split."""
        roles, rows = np.zeros(self.count, np.uint8), self.measured.find(split.keys)
        roles[rows[rows >= 0]] = split.roles[rows >= 0]
        return roles

    def labels_seen(self, review: bool = False, blind: str = "", suggestions: bool = True) -> Labels:
        """The labels as someone sees them.

        With `review` they are in the classes that people label in. `blind` names a reviewer who is to see
        nobody else's.
        """
        if (labels := self._sights.get((blind, suggestions))) is None:
            labels = self.labels.seen_by(blind) if blind else self.labels
            labels = labels if suggestions else labels.without_suggestions()
            self._sights[blind, suggestions] = labels
        return labels.for_review if review else labels

    def keys(self, rows: Ints) -> Ints:
        """Names for some cases that hold in every later state."""
        keys: Ints = self.measured.key[rows]
        return keys

    def rows_of(self, keys: Ints) -> Ints:
        """The rows of those `keys` whose cases are still there."""
        return self.measured.rows(keys)

    def same_rows(self, other: "State") -> bool:
        """Whether rows and measurements of another state hold in this one."""
        return self.measured is other.measured

    @property
    def rows_token(self) -> object:
        """Equal for states with the `same_rows`. Keeping it keeps no state alive."""
        return ref(self.measured)

    def statements(self, record: str) -> tuple[Episode, ...]:
        """All that detectors, the file and reviewers have said of a record's episodes, rejections too."""
        entry, span = self.record(record), self.span(record)
        if not entry.has_signal:
            return ()
        detected, fibrillation = self.detected.get(str(entry.id), ()), self.measured.arrays["fibrillation"]
        atrial = atrial_episodes(self.samples[span], fibrillation[span], entry.fs, entry.length, detected)
        return (*detected, *atrial, *self.stated.get(str(entry.id), ()))

    def episodes(self, record: str) -> tuple[Episode, ...]:
        """What a record's `statements` come to, in time order."""
        return in_force(self.statements(record))

    def rhythm(self, record: str) -> Rhythm:
        """A record's findings, Holter figures and episodes, with those that follow from its labels."""
        if record not in self._rhythms:
            if not (entry := self.record(record)).has_signal:
                raise InputError(f"{record} is a table of cases, which has no rhythm.")
            found = self.rhythms.of(entry, self.labels, self.span(record), self.statements(record))
            self._rhythms[record] = found
        return self._rhythms[record]

    @cached_property
    def beat_rhythms(self) -> Ints:
        """The rhythm of each beat, as its position in `BEAT_RHYTHMS`."""
        return self.beat_rhythms_in(range(len(self.records)))

    def beat_rhythms_in(self, positions: Iterable[int], progress: Progress = SILENT) -> Ints:
        """As `beat_rhythms`, but 0 outside the records at some positions. Thousands of them take seconds."""
        codes = np.zeros(self.count, np.uint8)
        for at in progress.checked(positions if self.can.read_rhythm else ()):
            codes[self.span_at(at)] = self.rhythm(self.records[at].name).beat_rhythms
        return codes

    def beat_rhythm_names(self, rows: Ints | slice = slice(None)) -> Texts:
        """The kind of episode that each of some beats lies in, such as "AF"; "" for none."""
        codes = self.beat_rhythms_in(np.unique(self.record_positions[rows]).tolist())
        names: Texts = np.array(BEAT_RHYTHMS)[codes[rows]]
        return names

    def serves(self, predictor: Predictor) -> bool:
        """Whether the cases were measured by the version that a predictor expects."""
        return predictor.stamp == self.measured.stamp

    def row(self, record: str, sample: int) -> int:
        """The row of the beat at a sample."""
        span = self.span(record)
        found = np.flatnonzero(self.measured.sample[span] == sample)
        if not len(found):
            raise InputError(f"Record {record} has no beat at sample {sample}.")
        return int(span.start + found[0])

    def model(self, name: str) -> Model:
        """The model of this name, or else the latest one trained on the learning set of this name."""
        by_set = {model.learning_set: model for model in self.models.values() if not model.imported}
        return by_set[name] if name in by_set.keys() - self.models else choose("model", name, self.models)

    def audits_of(self, record_ids: Sequence[int] | None = None, model: str = "") -> list[StoredAudit]:
        """The finished audits of the labels, or of a model as it is now, that cover any of some records."""
        digest = predictor_digest(self.model(model).predictor) if model and self.audits else ""
        audits = (
            each for each in self.audits.values() if each.finished and each.answered and each.digest == digest
        )
        return [each for each in audits if record_ids is None or not {*record_ids}.isdisjoint(each.records)]

    def split(
        self,
        preset: str = "patients",
        seed: int = 0,
        records: Sequence[str] | None = None,
        test: Sequence[str] = (),
    ) -> Split:
        """The project's split with these settings, drawn now unless one is kept already.

        `test` names the records, patients or folders of records to test on, in place of a drawn quarter.
        """
        if not len(self.measured):
            raise InputError("The project has no cases yet. Import some records first.")
        choose("test split", preset, SPLITS)
        if test and preset not in ("patients", CHOSEN):
            raise InputError(f"The split “{preset}” has its own test cases, so none can be named.")
        chosen = np.isin(self.measured.record, [self.position(name) for name in records or self._positions])
        usable, patient, keys = chosen & self.cases.measurable, self.patients[1], self.measured.key
        named = named_cases(test, self.records, self.measured.record, self.patients)
        preset, testable = CHOSEN if test else preset, testable_cases(self.labels, patient, usable)
        name = _digest([preset, seed], keys[usable], patient[usable], testable[usable], keys[named])
        if name in self.splits:
            return self.splits[name]
        roles = preset_roles(preset, seed, self.labels, self.records, patient, usable, named)
        used = roles != Role.UNUSED
        ids = self.measured.record_ids[np.unique(self.measured.record[used])]
        return Split(name, preset, seed, tuple(ids.tolist()), keys[used], roles[used])

    @cached_property
    def taught(self) -> Mask:
        """The cases whose answers may have reached learning through accepted suggestions."""
        return taught(self.labels)

    @cached_property
    def scorable(self) -> Mask:
        """The cases that a model may be tested on: they have a true label, which it cannot have learned."""
        return (self.labels.truth >= 0) & ~self.taught

    def rows(self, split: Split, role: Role) -> Ints:
        """The measurable cases that have a role in a split. Test cases are those that are `scorable`."""
        rows = np.sort(self.measured.rows(split.keys[split.roles == role]))
        usable = self.cases.measurable[rows]
        if role == Role.NEW and split.preset != "ds1-ds2":  # two patients may have turned out to be one
            patient = self.patients[1]
            usable &= ~np.isin(patient[rows], patient[self.rows(split, Role.POOL)], kind="table")
        return rows[usable if role == Role.POOL else usable & self.scorable[rows]]

    @cached_property
    def pool(self) -> Ints:
        """The rows outside the default test split."""
        return self.rows(self.split(), Role.POOL)

    def fit(self, space: str | Space, pool: Ints | None = None) -> FittedSpace:
        """A space fitted to some rows, by default to those outside the default test split."""
        chosen = choose("space", space, self.spaces) if isinstance(space, str) else space
        return fit_space(chosen, self.cases, self.pool if pool is None else pool, self.templates)

    def basis(self, split: Split, with_labels: bool = True) -> str:
        """A digest of everything editable in a split's records, or of all of that but the labels."""
        ids = set(split.records)
        digest = self.labels.digest if with_labels else self.measured.digest
        facts = [(digest(at), r.patient, r.beta_blocker) for at, r in enumerate(self.records) if r.id in ids]
        classes = [(each.name, sorted(each.symbols)) for each in self.scheme.classes]
        return _digest([facts, classes if with_labels else ()])

    def out_of_date(self, made: LearningSet | Model | Study) -> bool:
        """Whether what it was made from has been edited or removed since."""
        if made.split and (key := (made.split, made.reads_labels)) not in self._bases:
            self._bases[key] = self.basis(self.splits[made.split], made.reads_labels)
        return bool(made.split) and made.basis != self._bases[made.split, made.reads_labels]

    @cached_property
    def _bases(self) -> dict[tuple[str, bool], str]:
        return {}

    @cached_property
    def _sights(self) -> dict[tuple[str, bool], Labels]:
        return {}

    @cached_property
    def _rhythms(self) -> dict[str, Rhythm]:
        return {}

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {record.name: position for position, record in enumerate(self.records)}


def _digest(settings: Any, *arrays: np.ndarray) -> str:
    digest = hashlib.sha256(json.dumps(settings, default=np.generic.item).encode())
    for array in arrays:
        digest.update(array.astype("<i8").tobytes())
    return digest.hexdigest()[:24]
