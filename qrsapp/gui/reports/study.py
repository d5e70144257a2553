"""The reports of a study and of a model: what was done, with which seeds, and how it scored."""

from pathlib import Path

from PySide6.QtCore import Qt

from qrsapp.core.ecg.experiment import LOST_DIGITS, experiment_rows
from qrsapp.core.errors import choose
from qrsapp.core.learn.curves import band_text, curve_rows, learning_curves, verdicts
from qrsapp.core.learn.scores import score_rows
from qrsapp.core.learn.splits import GROUP_TITLES, RESULT_TITLES
from qrsapp.core.project import Project
from qrsapp.core.project.contents.state import State
from qrsapp.core.project.contents.values import Model, Study
from qrsapp.core.project.learning import results
from qrsapp.core.recruit import METHODS
from qrsapp.gui.common import words
from qrsapp.gui.common.pictures import picture_of
from qrsapp.gui.common.plots import CurvePlot
from qrsapp.gui.common.theme import LIGHT
from qrsapp.gui.reports.page import SHEET, Pages, report

_PLOT_HEIGHT = 250


def write_study_report(project: Project, name: str, path: Path, overwrite: bool) -> None:
    """Call it on the window's thread: the curves are drawn by a widget."""
    state = project.state
    study = choose("study", name, state.studies)
    with report(project, path, overwrite, words.made_title(state, study)) as pages:
        pages.paragraph(f"{_material(state, study)} {words.study_text(state, study)}", LIGHT.muted)
        if study.plan.is_experiment:
            for rows in experiment_rows(study.runs).values():
                pages.block(14)
                pages.table(rows, first=0.22)
            pages.paragraph(LOST_DIGITS, LIGHT.muted)
            return
        for group, title in GROUP_TITLES.items():
            pages.heading(title, keep=_PLOT_HEIGHT + 60)
            rows = curve_rows(study.runs, group)
            if len(rows) == 1:
                pages.paragraph("Absent: the split has no such test cases.")
                continue
            for line in verdicts(study.runs, group, state.noun):
                pages.paragraph(line)
            _draw_curves(pages, study, group)
            pages.paragraph(f"Bands and brackets are {band_text(study.runs, group)}.", LIGHT.muted)
            pages.table(rows, first=0.2)


def write_model_report(project: Project, name: str, path: Path, overwrite: bool) -> None:
    """Write how a model was made, and how it scored on its test cases."""
    state = project.state
    model = state.model(name)
    with report(project, path, overwrite, f"Model {words.made_title(state, model)}") as pages:
        chosen, origin = state.sets.get(model.learning_set), "Trained elsewhere."
        if not model.imported:
            origin = (
                f"{_material(state, model)} Learning set: {model.learning_set}, "
                f"by {METHODS[model.method].title.lower()}{f', seed {chosen.seed}' if chosen else ''}."
            )
        pages.paragraph(
            f"{'Simulated data. ' * state.simulated}{origin} {results.learned_text(state, model)} "
            f"Space: {words.space_title(model.fitted.space.name)}. "
            f"Classifier: {model.classifier.kind}, seed {model.seed}. {results.held_out_text(state, model)} "
            + results.BRACKETS,
            LIGHT.muted,
        )
        for line in results.caveats(state, model):
            pages.paragraph(line)
        for group in model.evaluation.groups:
            title = RESULT_TITLES[group]
            scores = model.scores(group)
            pages.heading(title)
            pages.table(score_rows(scores, "Class"), first=0.15)
            pages.block(10)
            counts = (
                [name, *(f"{n:,}" for n in row)]
                for name, row in zip(model.classes, scores.confusion, strict=True)
            )
            pages.table([["True class", *(f"called {name}" for name in model.classes)], *counts], first=0.15)


def _material(state: State, made: Model | Study) -> str:
    split = state.splits[made.split]
    return (
        f"{words.counted(len(split.keys), state.noun)} from {words.counted(len(split.records), 'records')}."
    )


def _draw_curves(pages: Pages, study: Study, group: str) -> None:
    plot = CurvePlot("", LIGHT)
    plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plot.resize(round(SHEET.width()), _PLOT_HEIGHT)
    plot.show_curves(learning_curves(study.runs, group))
    plot.show()
    plot.grab()  # the axes find their widths at the first painting
    picture = picture_of(plot)
    pages.block(_PLOT_HEIGHT, lambda painter, box: painter.drawImage(box, picture))
    plot.close()
    plot.deleteLater()
