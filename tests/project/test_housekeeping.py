"""What refers to something follows when that is renamed, removed or redefined."""

from dataclasses import replace

import numpy as np
import pytest

from qrsapp import InputError, Project
from qrsapp.core.annotations.scheme import PAPER, Scheme
from qrsapp.core.space.disease import Symptom, Template
from qrsapp.core.space.space import Dimension, Space


def test_a_saved_space_follows_its_renamed_template(project):
    project.save_template(Template("Wide", (Symptom("qrs_ms", low=120, soft=20),)))
    project.save_space(Space("mine", (Dimension("score:Wide", weight=2), Dimension("qrs_ms"))))
    project.rename("template", "Wide", "Broad")
    assert project.state.fit("mine").space.keys == ["score:Broad", "qrs_ms"]
    with pytest.raises(InputError, match="already"):
        project.rename("template", "Broad", project.state.templates[0].name)


def test_a_queue_and_an_audit_follow_a_renamed_set_and_its_model(project):
    queue = project.queue(set="random", model="random")
    queue.answer(*queue.ask(), "N")
    following, audit = queue.ask(), project.audit(5, model="random", records=["sim01"])
    project.rename("set", "random", "few")
    plan = project.state.sittings[project.reviewer].plan
    assert (plan.set, plan.model, audit.stored.model) == ("few", "few (kernel)", "few (kernel)")
    assert project.open_queue(plan).ask() == following


def test_moving_a_symbol_to_another_class_puts_a_model_out_of_date(project):
    normal, early, *rest = PAPER.classes
    project.set_scheme(Scheme("mine", (replace(normal, title="Sinus", colour=5), early, *rest)))
    assert not project.state.out_of_date(project.state.model("random"))
    moved = replace(normal, symbols=("N", "A")), replace(early, symbols=("S",))
    project.set_scheme(Scheme("mine", (*moved, *rest)))
    assert project.state.out_of_date(project.state.model("random"))


def test_an_edit_of_several_records_goes_with_the_last_of_them(project):
    project.relabel([0, project.state.span("sim02").start], "V")
    project.remove("record", "sim01")
    assert project.state.undo_text == "Label 2 beats of 2 records as V"
    project.remove("record", "sim02")
    assert project.state.undo_text == ""


@pytest.mark.parametrize("rows", [np.ones(5, bool), [1.5], ["3"]])
def test_rows_that_name_no_case_are_refused(project, rows):
    with pytest.raises(InputError, match=r"mask needs|not among"):
        project.relabel(rows, "V")


def test_an_empty_project_has_nothing_to_audit(tmp_path):
    with Project.create(tmp_path / "empty.qrsproj") as empty, pytest.raises(InputError, match="no cases yet"):
        empty.audit()
