import numpy as np
import pytest

from qrsapp import Project
from qrsapp.core.annotations.episodes import Episode
from qrsapp.core.annotations.origin import Origin
from qrsapp.core.annotations.scheme import CLINICAL
from qrsapp.core.errors import InputError
from qrsapp.core.project.storage import items
from qrsapp.core.records import ReadOptions


def true_symbol(state, record, sample):
    return str(state.labels.own[state.row(record, sample)])


def work(queue, truth, count):
    """Answer from the labels of an earlier state. Returns the questions."""
    asked = []
    while len(asked) < count and (question := queue.ask()):
        asked.append(question)
        queue.answer(*question, true_symbol(truth, *question))
    return asked


def all_classes(queue, state):
    return np.concatenate([queue.classes(record.name) for record in state.records])


def errors(queue, truth):
    wrong = CLINICAL.codes(all_classes(queue, truth)) != CLINICAL.codes(truth.labels.own)
    return int(wrong[truth.cases.measurable].sum())


def test_answers_across_records_reduce_the_errors_and_the_curve_falls(project):
    project.relabel(project.state.labels.own == "V", "Q")  # so that the first guess is wrong about them
    truth, queue = project.state, project.queue("simulated")
    before, asked = errors(queue, truth), work(queue, truth, 50)
    assert len({record for record, _ in asked}) > 2
    assert errors(queue, truth) < before / 2
    standing = queue.standing()
    assert standing.answered == 50 == len(standing.curve) - 1
    assert standing.curve[-1] == pytest.approx(sum(queue.expected_errors().values()))
    assert standing.curve[-1] < standing.curve.max() / 2


def test_a_queue_reads_no_label_of_a_file_or_of_another_reviewer(project):
    truth = project.state
    first = project.queue("ann")
    classes, question = all_classes(first, truth), first.ask()
    project.reviewer = "bob"
    project.relabel(np.arange(0, truth.count, 7), "F")
    second = project.queue("ann")
    assert (all_classes(second, truth) == classes).all()
    assert second.ask() == question
    second.answer(*question, "N")
    assert project.state.labels.history(truth.row(*question))[-1][:2] == ("N", "ann")


def test_a_restart_resumes_the_budget_the_skips_and_the_way_back(project):
    truth, queue = project.state, project.queue("ann", answers=6)
    asked = work(queue, truth, 4)
    queue.answer(*(skipped := queue.ask()), "skip")
    classes, following = all_classes(queue, truth), queue.ask()
    with Project.open(project.path) as reopened:
        resumed = reopened.open_queue(reopened.state.sittings["ann"].plan, "ann")
        assert (all_classes(resumed, truth) == classes).all()
        assert resumed.ask() == following != skipped
        assert resumed.back() and resumed.ask() == skipped
        assert resumed.back() and resumed.ask() == asked[-1]
        assert resumed.question().earlier == classes[truth.row(*asked[-1])]
        resumed.answer(*asked[-1], "Fusion")
        assert reopened.state.labels.own[truth.row(*asked[-1])] == "F"
        resumed.answer(*resumed.ask(), "skip")
        assert len(work(resumed, truth, 10)) == 2
        assert reopened.queue("ann", answers=6).standing().answered == 0


def test_a_budget_in_minutes_counts_no_idle_time(project, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("qrsapp.core.project.review.queue.time.monotonic", lambda: now[0])
    queue, answered = project.queue("ann", minutes=2), 0
    while question := queue.ask():
        now[0] += 3600 if answered == 0 else 20
        queue.answer(*question, "N")
        answered += 1
    assert answered == 4


def test_undo_takes_an_answer_out_of_the_queue(project):
    truth, queue = project.state, project.queue()
    classes, question = all_classes(queue, truth), queue.ask()
    queue.answer(*question, "artefact")
    assert "|" in queue.classes(question[0])
    project.undo()
    assert (all_classes(queue, truth) == classes).all()
    assert (queue.ask(), queue.standing().answered) == (question, 0)


@pytest.mark.parametrize(
    ("label", "symbol"), [("P", "/"), ("paced", "/"), ("/", "/"), ("L", "N"), ("v", "V")]
)
def test_an_answer_is_a_name_a_title_or_a_symbol(project, label, symbol):
    queue = project.queue("ann")
    record, sample = queue.ask()
    queue.answer(record, sample, label)
    assert (
        queue.classes(record)[project.state.row(record, sample) - project.state.span(record).start] == symbol
    )


def test_bad_requests_are_refused_and_change_nothing(project):
    first, second = (record.name for record in project.state.records[:2])
    queue, before = project.queue("ann", records=[first]), project.state
    for call in (
        lambda: queue.answer(*queue.ask(), "banana"),
        lambda: queue.answer(first, -5, "N"),
        lambda: queue.classes(second),
        lambda: project.queue("ann", answers=0),
        lambda: project.queue("ann", records=[]),
        lambda: project.queue("ann", set="missing"),
        lambda: project.queue(" "),
    ):
        with pytest.raises(InputError):
            call()
    assert project.state.labels is before.labels


def test_a_set_is_walked_in_order_of_recruitment(project):
    truth, queue = project.state, project.queue("ann", set="coverage")
    assert queue.standing().planned == 60
    rows = [truth.row(*question) for question in work(queue, truth, 100)]
    assert rows == truth.rows_of(truth.sets["coverage"].keys).tolist()


def test_given_cases_are_asked_even_of_one_who_has_answered_them(project):
    project.relabel([40, 900], "V")
    truth, queue = project.state, project.queue(rows=[40, 900], deciding=True)
    assert [truth.row(*question) for question in work(queue, truth, 5)] == [40, 900]
    layers = (layer for each in project.state.labels.layers.values() for layer in each)
    assert sum(layer.deciding.sum() for layer in layers) == 2


def test_a_blind_reviewer_is_shown_no_suggestion(project):
    assert project.queue("ann").question(episodes=False).suggestion
    assert project.queue("ann", blind=True).question(episodes=False).suggestion == ""


def test_dangerous_episodes_come_first_and_ask_gives_only_beats(project):
    record = project.state.records[-1]
    with project._journal.action():
        stamp = project._store.find("detected", str(record.id)).settings["stamp"]
        items.put_detected(project._store, record.id, stamp, [Episode(5_000, 7_000, "VF")])
    queue = project.queue("ann")
    project.state.row(*queue.ask())
    question = queue.question()
    assert (question.record, question.episode.kind) == (record.name, "VF")
    queue.answer_episode(record.name, question.episode, False)
    assert "VF" not in {each.kind for each in project.state.episodes(record.name)}
    assert queue.question().episode != question.episode
    assert queue.back() and queue.question().earlier == "no"
    queue.answer_episode(record.name, question.episode, True)
    assert [each.origin for each in project.state.episodes(record.name) if each.kind == "VF"] == [
        Origin.CONFIRMED
    ]
    assert project.queue("bob").question().episode.kind == "VF"


def test_a_queue_follows_edits_of_beats_and_of_the_scheme(project):
    truth, queue = project.state, project.queue()
    record, _ = work(queue, truth, 3)[0]
    project.delete_beats([truth.span(record).start + 3])
    project.set_scheme("wfdb")
    assert len(queue.classes(record)) == len(truth.samples[truth.span(record)]) - 1
    queue.answer(*(question := queue.ask()), "R")
    assert "R" in queue.classes(question[0])


def test_a_model_can_replace_the_first_guess(project):
    state = project.state
    name = state.records[0].name
    predicted = project.predict("coverage", name).classes
    suggested = state.scheme.names_of(state.scheme.codes(project.queue(model="coverage").classes(name)))
    assert np.mean(suggested == predicted) > 0.98


def test_accepting_takes_the_present_classes_of_every_record(lab, tmp_path):
    with Project.create(tmp_path / "bare.qrsproj") as project:
        project.import_paths(sorted((lab / "records").glob("*.hea"))[:2], ReadOptions(annotator="none"))
        queue = project.queue()
        for _ in range(6):
            queue.answer(*queue.ask(), "F")
        classes, first = all_classes(queue, project.state), project.state.records[0].name
        project.accept(first)
        assert (project.state.labels.own[project.state.span(first)] == queue.classes(first)).all()
        assert queue.accept() > 0
        assert (project.state.labels.own == classes).all()
        assert np.count_nonzero(project.state.labels.own_origin == Origin.CONFIRMED) == 6


def test_a_table_is_labelled_in_a_few_answers(cancer, tmp_path):
    with Project.create(tmp_path / "table.qrsproj") as project:
        project.import_paths([cancer])
        truth, queue = project.state, project.queue("ann")
        assert set(all_classes(queue, truth)) == {""}
        work(queue, truth, 30)
        assert np.mean(all_classes(queue, truth) == truth.labels.own) > 0.93
        queue.answer(*queue.ask(), "unheard of")
        assert "unheard of" in all_classes(queue, truth)
        audit = queue.audit(40)
        work(audit, truth, 99)
        assert audit.estimate()["benign"].f1.low > 80


def test_an_audit_is_blind_frozen_and_learned_from_only_afterwards(project):
    truth, queue = project.state, project.queue("ann")
    work(queue, truth, 10)
    classes, labels, audit = all_classes(queue, truth), project.state.labels, queue.audit(60)
    assert audit.question().suggestion == ""
    work(audit, truth, 30)
    audit.skip(*audit.ask())
    assert project.state.labels is labels
    with pytest.raises(InputError):
        audit.answer(truth.records[0].name, int(truth.samples[7]), "N")
    with Project.open(project.path) as reopened:
        resumed = reopened.queue("ann").audit(60)
        assert resumed.ask() == audit.ask()
        assert len(work(resumed, truth, 99)) == 30
        assert np.count_nonzero(reopened.state.labels.own_origin == Origin.CONFIRMED) == 70
        found, real = resumed.estimate()["V"], CLINICAL.codes(truth.labels.own) == 2
        assert found.count.value == pytest.approx(real.sum(), rel=0.25)
        assert found.suggested == np.sum(classes == "V")
        resumed.extend(20)
        assert len(work(resumed, truth, 99)) == 20
        assert reopened.state.audits_of()[-1].describe()["answers"] == 80


def test_an_audit_goes_back_and_loses_no_answer_when_another_begins(project):
    audit = project.audit(20, reviewer="ann")
    audit.answer(*(first := audit.ask()), "N")
    second = audit.ask()
    assert audit.back() and (audit.ask(), audit.question().earlier) == (first, "N")
    audit.answer(*first, "F")
    assert audit.ask() == second
    project.audit(30, reviewer="ann")
    assert audit.ask() is None
    assert project.state.labels.own[project.state.row(*first)] == "F"


def test_an_audit_scores_a_model_on_cases_it_did_not_learn_from(project):
    truth, audit = project.state, project.audit(80, model="coverage")
    rows = [truth.row(*question) for question in work(audit, truth, 99)]
    assert not np.isin(truth.keys(np.array(rows)), truth.model("coverage").keys).any()
    assert audit.estimate()["N"].f1.low > 90
    assert [each.name for each in project.state.audits_of(model="coverage")] == [audit.name]
    assert not project.state.audits_of() and not project.state.audits_of(model="random")


def test_a_table_with_no_classes_gets_them_from_the_answers(tmp_path):
    rows = "".join(f"{n % 2 * 10 + n / 100},{n * 7 % 13 / 10}\n" for n in range(60))
    (tmp_path / "bare.csv").write_text(f"size,weight\n{rows}", encoding="utf-8")
    with Project.create(tmp_path / "table.qrsproj") as project:
        assert not project.import_paths([tmp_path / "bare.csv"]).failed
        state, queue = project.state, project.queue("ann")
        for _ in range(10):
            asked = queue.ask()
            queue.answer(*asked, "large" if state.row(*asked) % 2 else "small")
        assert all_classes(queue, state).tolist() == ["small", "large"] * 30


def test_a_record_without_beats_asks_nothing(project):
    name = project.state.records[0].name
    project.delete_beats(project.state.rows_in(0))
    queue = project.queue("ann", records=[name])
    assert (queue.ask(), len(queue.classes(name)), queue.accept()) == (None, 0, 0)
    assert queue.expected_errors() == {name: 0}
    with pytest.raises(InputError, match="nothing to audit"):
        queue.audit(10)
    assert project.queue("ann").ask()[0] != name


def test_going_back_to_a_beat_that_is_then_deleted_moves_on(project):
    queue = project.queue("ann")
    queue.answer(*(first := queue.ask()), "N")
    assert queue.back() and queue.ask() == first
    project.delete_beats([project.state.row(*first)])
    assert queue.ask() not in (None, first)


def test_a_beat_added_while_a_question_is_sought_does_not_upset_it(project, monkeypatch):
    queue, name = project.queue("ann"), project.state.records[0].name
    follow, between = queue.suggester.follow, int(project.state.samples[10:12].mean())

    def follow_then_edit(state):
        follow(state)
        project.add_beat(name, between)

    monkeypatch.setattr(queue.suggester, "follow", follow_then_edit)
    assert queue.question().number == 1


def test_a_partly_labelled_table_is_asked_only_about_the_rest(cancer, tmp_path):
    header, *lines = cancer.read_text().splitlines()
    truth, bare = np.array([line.rpartition(",")[2] for line in lines]), np.arange(len(lines)) % 10 == 0
    cut = (line.rpartition(",")[0] + "," if blank else line for line, blank in zip(lines, bare, strict=True))
    cancer.write_text("\n".join([header, *cut]))
    with Project.create(tmp_path / "table.qrsproj") as project:
        (name,) = project.import_paths([cancer]).added
        queue, asked = project.queue("ann"), []
        assert queue.standing().left == bare.sum()
        for _ in range(20):
            asked.append(project.state.row(*(question := queue.ask())))
            queue.answer(*question, truth[asked[-1]])
        assert bare[asked].all() and set(queue.classes(name)[~bare]) == {""}
        saved = project.state
        queue.save_suggestions()
        assert project.state is saved
        assert queue.accept() == bare.sum() - 20
        assert np.mean(project.state.labels.own[bare] == truth[bare]) > 0.85
        rows = project.state.rows_of(project.recruit("few", 60, method="random").keys)
        assert project.queue("bob", set="few").standing().left == bare[rows].sum() > 0
