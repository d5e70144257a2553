"""Getting things into the window: projects, records, tables and the demonstration."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from textwrap import shorten
from typing import Any

from PySide6.QtCore import QObject, QSettings, QStandardPaths

from qrsapp.core.about import VERSION
from qrsapp.core.errors import InputError, MissingOptionError
from qrsapp.core.learn.model_file import MODEL_SUFFIX
from qrsapp.core.progress import CancelledError, Progress
from qrsapp.core.project import Project
from qrsapp.core.project.demo import open_demo
from qrsapp.core.project.importing.actions import holds_features
from qrsapp.core.project.importing.case_tables import columns_of
from qrsapp.core.project.importing.reading import ImportReport
from qrsapp.core.project.storage.store import SUFFIX
from qrsapp.core.records import ReadOptions
from qrsapp.core.records.catalogue import FORMATS, SUFFIXES
from qrsapp.core.records.download import download
from qrsapp.core.records.feature_files import FEATURE_SUFFIXES
from qrsapp.core.records.text import TEXT_SUFFIXES
from qrsapp.core.records.text.table import TableOptions
from qrsapp.core.workers import start_helpers
from qrsapp.core.writing import file_stem
from qrsapp.gui.common import words
from qrsapp.gui.common.actions import Act
from qrsapp.gui.common.jobs import Work
from qrsapp.gui.common.messages import PROJECT_FILES, ask, pick_files, pick_folder, pick_target, tell
from qrsapp.gui.common.workspace import prepared
from qrsapp.gui.shell.dialogs.apply_model import ApplyDialog
from qrsapp.gui.shell.dialogs.download import DownloadDialog
from qrsapp.gui.shell.dialogs.preview import Look, PreviewDialog, look_at
from qrsapp.gui.shell.dialogs.question import QUESTIONS, QuestionDialog
from qrsapp.gui.shell.dialogs.record_settings import OptionsDialog
from qrsapp.gui.shell.host import Host

_RECORD_FILES = ";;".join(
    f"{title} ({' '.join(f'*{suffix}' for suffix in suffixes)})"
    for title, suffixes in [
        ("All that qrsapp reads", (*SUFFIXES, MODEL_SUFFIX, *FEATURE_SUFFIXES)),
        *((each.title, each.suffixes) for each in FORMATS),
        ("qrsapp model", [MODEL_SUFFIX]),
        ("Your own features", FEATURE_SUFFIXES),
        ("All files", [""]),
    ]
)
_MODEL_FILES = f"qrsapp model (*{MODEL_SUFFIX})"
_FEATURE_FILES = f"Features ({' '.join(f'*{suffix}' for suffix in (*FEATURE_SUFFIXES, *TEXT_SUFFIXES))})"
_SHARED = ". It names no folder or source file: “Locate recordings” relinks it."
_TOLD = 6  # lines of an import's report; the rest are under the message's details
_Places = QStandardPaths.StandardLocation


def recent_projects() -> list[Path]:
    """The projects last opened that are still there, the latest first."""
    return [path for path in map(Path, str(QSettings().value("recent", "")).splitlines()) if path.is_file()]


def remember(project: Path) -> None:
    """Put a project first among the recent ones."""
    if project.parent != _demo_folder():
        paths = dict.fromkeys([project, *recent_projects()])
        QSettings().setValue("recent", "\n".join(map(str, list(paths)[:10])))


def _demo_folder() -> Path:
    return Path(
        QStandardPaths.writableLocation(_Places.AppDataLocation), f"demonstration-{VERSION}"
    ).resolve()


def _new_project(first: Path, _: Progress) -> Project:
    """There is no Save button, so a new project is a file in the user's documents from the start."""
    folder = Path(QStandardPaths.writableLocation(_Places.DocumentsLocation), "qrsapp")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {folder} could not be made: {error.strerror}.") from error
    stem = file_stem(first.resolve().stem)
    names = (folder / f"{stem}{f' {number}' if number > 1 else ''}{SUFFIX}" for number in count(1))
    return Project.create(next(name for name in names if not name.exists()))


class Files(QObject):
    """Gives the actions that open and import their handlers."""

    def __init__(self, window: Host) -> None:
        super().__init__(window)
        self._window, self._jobs = window, window.jobs
        self._opening = False
        window.acts.handle(
            {
                Act.OPEN_PROJECT: lambda: self.open(pick_files(window, "Open a project", PROJECT_FILES)[:1]),
                Act.OPEN_FILES: lambda: self.open(self._pick(folder=False)),
                Act.OPEN_FOLDER: lambda: self.open(self._pick(folder=True)),
                Act.ADD_FILES: lambda: self.open(self._pick(folder=False), add=True),
                Act.ADD_FOLDER: lambda: self.open(self._pick(folder=True), add=True),
                Act.ADD_WITH_OPTIONS: self._add_with_options,
                Act.ADD_MODEL: lambda: self.open(pick_files(window, "Add a model", _MODEL_FILES), add=True),
                Act.ADD_FEATURES: self._add_features,
                Act.APPLY_MODEL: self._apply_model,
                Act.SHARE_PROJECT: lambda: self._copy(for_sharing=True),
                Act.DEMONSTRATION: self.demonstrate,
                Act.DOWNLOAD: self._download,
                Act.LOCATE: self._locate,
                Act.COPY_PROJECT: lambda: self._copy(),
            },
            lasting=True,
        )

    def open(self, paths: list[Path], add: bool = False, options: ReadOptions | None = None) -> None:
        """Open a project, or import records: into the open project with `add`, and otherwise a new one."""
        if not paths:
            return
        if paths[0].suffix.lower() == SUFFIX:
            self._show(f"Opening {paths[0].name}", partial(Project.open, paths[0]))
        elif len(paths) == 1 and paths[0].suffix.lower() in TEXT_SUFFIXES:
            self._preview(paths, add)
        else:
            self._import(paths, add, options, None)

    def demonstrate(self) -> None:
        """Open a fresh copy of the demonstration."""
        if self._window.workspace:  # it may be the demonstration, whose file is about to be replaced
            self._window.show_project(None)
        self._show("Preparing the demonstration", partial(open_demo, _demo_folder()))

    def offer_rescue(self, damaged: Path) -> None:
        """Offer to copy what is sound in a damaged project into a new one, and open that."""
        window, text = self._window, "What is sound in it can be copied into a new project."
        if not ask(
            window, f"{damaged.name} is damaged.", f"{text} The damaged file stays as it is.", "Rescue…"
        ):
            return
        if target := pick_target(
            window, "Rescue into a new project", f"{damaged.stem} rescued", PROJECT_FILES
        ):

            def rescued(lost: list[str]) -> None:
                text = f"Lost: {'; '.join(lost)}." if lost else "Nothing was lost."
                told = partial(tell, window, "The project is rescued.", text)
                self._show(f"Opening {target.path.name}", partial(Project.open, target.path), told)

            self._jobs.task(self, "Rescuing", partial(Project.rescue, damaged, target.path), rescued)

    def _pick(self, folder: bool) -> list[Path]:
        if folder:
            start_helpers()
            return pick_folder(self._window, "Choose a folder of records")
        return pick_files(self._window, "Choose records or a table", _RECORD_FILES)

    def _show(self, text: str, work: Work[Project], then: Callable[[], object] = bool) -> None:
        def opened(project: Project) -> None:
            self._opening = False
            self._window.show_project(project)
            then()

        def failed(error: Exception) -> None:
            self._opening = False
            if not isinstance(error, CancelledError):
                self._window.report(error)

        if not self._opening:
            self._opening = True
            self._jobs.task(
                self, text, lambda progress: prepared(project := work(progress), project), opened, failed
            )

    def _preview(self, paths: list[Path], add: bool, as_table: bool = False) -> None:
        """Ask how each text file is to be read, one after another, until the user cancels."""
        state = self._window.workspace.state if add and self._window.workspace else None

        def read(progress: Progress) -> Look | None:
            if state and holds_features(state, paths[0]):
                return None
            return look_at(paths[0], as_table, progress, columns_of(state) if state else None)

        def ask(look: Look | None) -> None:
            if look is None:
                self._import(paths, add, None, None)
                return
            dialog = PreviewDialog(self._window, look)
            dialog.accepted.connect(lambda: self._import(paths[:1], add, *dialog.options()))
            dialog.accepted.connect(lambda: self._preview(paths[1:], add))
            dialog.table_wanted.connect(lambda: self._preview(paths, add, as_table=True))
            dialog.open()

        if paths:
            self._jobs.task(self, f"Reading {paths[0].name}", read, ask)

    def _import(
        self,
        paths: list[Path],
        add: bool,
        options: ReadOptions | None,
        table: TableOptions | None,
        features: bool = False,
    ) -> None:
        def start(fresh: bool) -> None:
            assert self._window.workspace
            project = self._window.workspace.project

            def work(progress: Progress) -> ImportReport:
                return project.import_paths(paths, options, table, progress, features=features)

            self._jobs.task(self, "Importing", work, partial(self._imported, fresh, options, table))

        workspace = self._window.workspace
        joins = features or all(path.suffix.lower() in (MODEL_SUFFIX, *FEATURE_SUFFIXES) for path in paths)
        if workspace and (joins or (add and workspace.project.path.parent != _demo_folder())):
            start(False)
        else:
            self._show("Making a project", partial(_new_project, paths[0]), lambda: start(True))

    def _imported(
        self, fresh: bool, options: ReadOptions | None, table: TableOptions | None, report: ImportReport
    ) -> None:
        window = self._window
        assert window.workspace and window.project_view
        project = window.workspace.project
        already = f" Already in the project: {len(report.already):,}." if report.already else ""
        if report.added:
            window.project_view.welcome(report.added[0])
            window.say(
                f"Imported {words.counted(len(report.added), 'records')} into {project.path}.{already}"
            )
        elif report.changed:
            window.workspace.sync()
            window.say(report.summary)
        elif fresh and not project.state.records:
            window.show_project(None)
            project.path.unlink()
            window.show_project(None)  # now without it among the recent ones
        else:
            window.say(f"Nothing was imported.{already}")
        missing = {
            path: error for path, error in report.failed.items() if isinstance(error, MissingOptionError)
        }
        questions = {path: error for path, error in missing.items() if error.option in QUESTIONS}
        previews = [] if options or table else [path for path in missing if path not in questions]
        self._ask(questions, options or ReadOptions(), previews)
        unclear = {*questions, *previews}
        causes = [str(error) for path, error in report.failed.items() if path not in unclear]
        previewed = table is not None and not report.known_rows  # the preview has said what its notes say
        if lines := causes + ([] if previewed else report.notes):
            heading = (
                f"{words.counted(len(causes), 'files')} could not be imported." if causes else report.summary
            )
            more = [f"The details list all {len(lines):,}."] * (len(lines) > _TOLD)
            shown = [shorten(line, 600, placeholder=" …") for line in lines[:_TOLD]]
            tell(window, heading, "\n\n".join(shown + more), "\n".join(lines) * (shown != lines))
        if report.models:
            window.workspace.sync()
            window.workspace.activate(model=report.models[0])
            if project.state.records and not lines:
                ApplyDialog(window, window.workspace, report.models[0]).open()

    def _ask(
        self, questions: dict[Path, MissingOptionError], options: ReadOptions, previews: list[Path]
    ) -> None:
        """Put the files' questions one after another, then preview the text files, until the user cancels."""
        if not questions:
            self._preview(previews, add=True)
            return
        first = next(iter(questions.values()))
        rest = {path: error for path, error in questions.items() if error.choices != first.choices}
        paths = [path for path in questions if path not in rest]
        dialog = QuestionDialog(self._window, first, len(paths))

        def answered() -> None:
            answer: dict[str, Any] = {first.option: dialog.answer.key}
            self._import(paths, True, replace(options, **answer), None)
            self._ask(rest, options, previews)

        dialog.accepted.connect(answered)
        dialog.open()

    def _add_with_options(self) -> None:
        dialog = OptionsDialog(self._window)
        if dialog.exec():
            options, folder = dialog.options(), dialog.source.key == "folder"
            self.open(self._pick(folder), add=True, options=options)

    def _add_features(self) -> None:
        if paths := pick_files(self._window, "Add features, keyed by record and sample", _FEATURE_FILES):
            self._import(paths, True, None, None, features=True)

    def _apply_model(self) -> None:
        assert self._window.workspace
        ApplyDialog(self._window, self._window.workspace).open()

    def _download(self) -> None:
        dialog = DownloadDialog(self._window)
        if dialog.exec():
            work = partial(download, dialog.database.key, Path(dialog.folder.text()).expanduser())
            self._jobs.task(self, "Downloading", work, lambda place: self.open([place], add=True))

    def _locate(self) -> None:
        workspace = self._window.workspace
        assert workspace

        def located(names: list[str]) -> None:
            total = words.counted(len(workspace.state.records), "recordings")
            tell(self._window, f"Found {len(names)} of the project’s {total} in that folder.")

        for folder in pick_folder(self._window, "Where are the recordings now?"):
            self._jobs.task(self, "Locating recordings", partial(workspace.project.locate, folder), located)

    def _copy(self, for_sharing: bool = False) -> None:
        assert self._window.workspace
        project = self._window.workspace.project
        if target := pick_target(self._window, "Save a copy", f"{project.path.stem} copy", PROJECT_FILES):
            said = f"Saved a copy as {target.path}" + _SHARED * for_sharing
            self._jobs.task(
                self,
                "Copying",
                lambda _: project.copy_to(*target, for_sharing),
                lambda _: self._window.say(said),
            )
