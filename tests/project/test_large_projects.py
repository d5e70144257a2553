import tempfile

import numpy as np
import pytest

from qrsapp import Project
from qrsapp.core.columns import Chosen, OnDisk, Patched
from qrsapp.core.memory import return_freed_memory
from qrsapp.core.project.contents.labels import Labels
from qrsapp.core.project.queries import finding
from qrsapp.core.project.review import queue as queues
from qrsapp.core.project.review.suggester import Suggester
from qrsapp.core.project.storage import joining

VALUES = np.random.default_rng(0).integers(-999, 999, (9_000, 2, 64), np.int16)


def on_disk(values):
    column = OnDisk(values.shape, values.dtype)
    for rows in (slice(0, 0), slice(0, 10), slice(10, len(values))):
        column[rows] = values[rows]
    return column


@pytest.mark.parametrize(
    "make",
    [
        lambda: on_disk(VALUES),
        lambda: Chosen(VALUES[::-1], np.arange(9_000)[::-1]),
        lambda: Patched(on_disk(VALUES[:8_000]), VALUES[8_000:], np.r_[0:8_000, ~np.arange(1_000)]),
    ],
)
def test_a_column_is_indexed_as_an_array_is(make):
    column, scattered = make(), np.random.default_rng(1).integers(-9_000, 9_000, (3, 500))
    for index in (
        7,
        -1,
        np.s_[:0],
        np.s_[8_990:20:-7],
        scattered,
        [],
        VALUES[:, 0, 0] > 0,
        (5, None),
        np.s_[:9, 1],
    ):
        np.testing.assert_array_equal(column[index], VALUES[index], strict=True)
    np.testing.assert_array_equal(np.asarray(column), VALUES, strict=True)
    with pytest.raises(IndexError):
        column[9_000]


@pytest.mark.parametrize("room", [True, False])
def test_columns_on_disk_are_those_in_memory_and_outlive_edits_and_the_project(project, monkeypatch, room):
    def full(**_):
        raise OSError("No space left on device")

    held = project.state
    monkeypatch.setattr(joining, "_MOST_HELD", 100)
    if not room:
        monkeypatch.setattr(tempfile, "TemporaryFile", full)
    with Project.open(project.path) as large:
        first = large.state
        large.delete_beats([9])
    assert isinstance(first.cases.waves, OnDisk) == room
    np.testing.assert_array_equal(first.cases.waves, held.cases.waves)
    np.testing.assert_array_equal(large.state.cases.waves, project.refresh().cases.waves)
    return_freed_memory()
    np.testing.assert_equal(first.cases.columns, held.cases.columns)
    np.testing.assert_equal(*(finding.families(each, held.rows_in(1)) for each in (first, held)))


def test_labels_updated_case_by_case_are_those_made_anew(project):
    rng, queue = np.random.default_rng(0), project.queue("Second")
    for step in range(24):
        project.reviewer = ("First", "Second")[rng.integers(2)]
        if step % 4 == 1:
            queue.answer(*queue.ask(), "V")
        elif step % 4 == 3 and project.state.undo_text:
            project.undo()
        else:
            project.relabel(rng.choice(12, 3, replace=False), "NSV"[step % 3])
        if step % 5 == 2:  # so that some arrays fall several edits behind
            project.relabel([project.state.count - 1 - step], "S")
        for sight in ((False, ""), (True, ""), (True, "First"), (False, "", False)):
            labels = project.state.labels_seen(*sight)
            anew = Labels.join(labels.measured, labels.layers, labels.scheme)
            anew = anew.without_suggestions() if len(sight) == 3 else anew
            derived = ("origin", "symbol", "shown", "learnable", "class_counts", "origin_counts")
            for name in ("own", "own_origin", "suggested", "confidence", *derived):
                np.testing.assert_array_equal(getattr(labels, name), getattr(anew, name))


def test_a_long_records_suggestions_are_computed_only_to_be_saved_and_once(project, monkeypatch):
    monkeypatch.setattr(queues, "SHORT_RECORD", 0)
    name, passes, suggest = project.state.records[0].name, [], Suggester.suggest
    queue = project.queue(records=[name])
    monkeypatch.setattr(
        Suggester,
        "suggest",
        lambda self, rows, *more: passes.append(len(rows) > 1) or suggest(self, rows, *more),
    )
    for _ in range(3):
        queue.question()
        queue.answer(*queue.ask(), "V")
    assert not any(passes)
    for _ in range(2):
        queue.save_suggestions()
        queue.question()
    assert sum(passes) == 1
    assert (project.state.labels.suggested[project.state.span(name)] == queue.classes(name)).all()


@pytest.mark.parametrize("present", [True, False])
def test_the_episodes_left_after_an_answer_are_those_of_a_new_queue(project, present):
    queue, answered = project.queue(), 0
    while answered < 6 and queue.standing().episodes:
        question = queue.question()
        if question.episode:
            queue.answer_episode(question.record, question.episode, present)
            answered += 1
            assert queue.standing().episodes == project.queue().standing().episodes
        else:
            queue.skip(question.record, question.sample)
    assert answered
