"""The one table of actions. It makes the menus, the keys and the shortcut sheet."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from qrsapp.gui.common import theme
from qrsapp.gui.common.widgets import tip


class Need(Enum):
    """What an action needs, worded as the reason why it is disabled."""

    PROJECT = "Open a project or some records first."
    CASES = "Add some records first."
    ECG = "This needs ECG recordings, not a table of cases."
    SHOWN = "Go to a page that shows the beats first."
    BEAT = "Choose a beat first."
    SIGNAL = "The recording is not available."
    EPISODE = "Choose an episode first."
    FINDINGS = "The findings are listed in Review, unless you are labelling blind."
    SELECTION = "Select some beats first."
    SET = "Recruit a learning set first."
    MODEL = "Train a model first, or add one from a file."
    SUGGESTIONS = "This record has no suggestions waiting. Start its review first."
    QUESTION = "Start a review first."
    ARTEFACTS = "No beat of this record is labelled as an artefact."
    UNDO = "There is nothing to undo."
    REDO = "There is nothing to redo."


class Entry(NamedTuple):
    """An action's place in the menus, its keys, and what it needs."""

    menu: str  # "Menu" or "Menu/Submenu"; a leading "-" puts a line above the action
    text: str
    keys: str = ""
    needs: tuple[Need, ...] = ()
    icon: str = ""
    checkable: bool = False


_PROJECT, _CASES = (Need.PROJECT,), (Need.PROJECT, Need.CASES)
_ECG = (*_CASES, Need.ECG)
_FINDINGS = (*_CASES, Need.ECG, Need.FINDINGS)
_STEP = (*_CASES, Need.SHOWN, Need.BEAT)
_BEAT = (*_ECG, Need.SHOWN, Need.BEAT)
_STRIP = (*_ECG, Need.SHOWN, Need.SIGNAL)
_EPISODE = (*_ECG, Need.SHOWN, Need.EPISODE)


LABELLING = _STEP


class Act(Enum):
    """Every action that is the same in all projects, in the order of the menus."""

    OPEN_PROJECT = Entry("&File", "&Open project…", "Ctrl+O")
    OPEN_FILES = Entry("&File", "&New project from files…", "Ctrl+N")
    OPEN_FOLDER = Entry("&File", "New project from a &folder…", "Ctrl+Shift+O")
    DEMONSTRATION = Entry("&File", "Try the &demonstration")
    DOWNLOAD = Entry("&File", "Download MIT-BI&H…")
    ADD_FILES = Entry("-&File", "&Add files…", "Ctrl+I", _PROJECT, "file-plus-outline")
    ADD_FOLDER = Entry("&File", "Add a folde&r…", "Ctrl+Shift+I", _PROJECT, "folder-plus-outline")
    ADD_WITH_OPTIONS = Entry("&File", "Add &with a chosen lead or annotator…", "", _PROJECT)
    ADD_MODEL = Entry("&File", "Add a &model from a file…", "", _CASES)
    ADD_FEATURES = Entry("&File", "Add &your own features…", "", _CASES)
    LOCATE = Entry("&File", "&Locate recordings…", "", _ECG)
    EXPORT_SET = Entry("-&File/&Export", "&Learning set…", "Ctrl+E", (*_CASES, Need.SET))
    EXPORT_MODEL = Entry("&File/&Export", "&Model…", "", (*_CASES, Need.MODEL))
    EXPORT_CASES = Entry("&File/&Export", "&Every case…", "", _CASES)
    EXPORT_SELECTION = Entry("&File/&Export", "&Selection…", "", (*_CASES, Need.SELECTION))
    EXPORT_LABELS = Entry("&File/&Export", "This &record’s labels…", "Ctrl+Shift+E", _ECG)
    REPORT = Entry(
        "&File", "Re&port for this record…", "Ctrl+P", (*_ECG, Need.SIGNAL), "file-document-outline"
    )
    PRINT_ECG = Entry("&File", "Prin&t the ECG as shown…", "Ctrl+Alt+P", _STRIP, "printer-outline")
    PICTURE = Entry("&File", "Save a plot as a pict&ure…", "Ctrl+Shift+P", _CASES)
    COPY_PROJECT = Entry("-&File", "&Save a copy of the project…", "Ctrl+Shift+S", _PROJECT)
    SHARE_PROJECT = Entry("&File", "Save a copy for shar&ing…", "", _PROJECT)
    CLOSE = Entry("&File", "&Close project", "Ctrl+W", _PROJECT)
    QUIT = Entry("&File", "&Quit", "Ctrl+Q")

    UNDO = Entry("&Edit", "&Undo", "Ctrl+Z", (*_PROJECT, Need.UNDO), "undo")
    REDO = Entry("&Edit", "&Redo", "Ctrl+Shift+Z; Ctrl+Y", (*_PROJECT, Need.REDO), "redo")
    ADD_BEAT = Entry("-&Edit", "Add a &beat after this one", "Ins", _STRIP)
    EARLIER = Entry("&Edit", "Move the beat earlier", "Alt+Left", (*_STRIP, Need.BEAT))
    LATER = Entry("&Edit", "Move the beat later", "Alt+Right", (*_STRIP, Need.BEAT))
    DELETE = Entry("&Edit", "Dele&te beats", "Del", (*_STRIP, Need.BEAT), "delete-outline")
    DELETE_ARTEFACTS = Entry("&Edit", "Delete this record’s artefacts", "", (*_STRIP, Need.ARTEFACTS))
    MARK_EPISODE = Entry("-&Edit", "Mark an episode by mouse", "I", _STRIP, "select-drag", checkable=True)
    CONFIRM_EPISODE = Entry("&Edit", "Confirm the episode", "Return; Enter", _EPISODE, "check")
    REJECT_EPISODE = Entry("&Edit", "Reject the episode", "Backspace", _EPISODE, "close")
    NOTE = Entry("&Edit", "Add a &note here…", "Ctrl+M", _STRIP, "note-text-outline")
    SELECT_RECORD = Entry("-&Edit", "Select this record’s beats", "Ctrl+A", _STEP)
    TOGGLE_SELECTED = Entry("&Edit", "Select or deselect this beat", "T", _STEP)
    SELECT_NONE = Entry("&Edit", "Select nothing", "Esc", (*_CASES, Need.SELECTION), "close")
    PATIENT = Entry("-&Edit", "&Patient and medication…", "", _ECG, "account-edit-outline")
    RENAME_RECORD = Entry("&Edit", "Rename this record…", "", _CASES)
    REMOVE_RECORD = Entry("&Edit", "Remove this record…", "", _CASES)
    SCHEME = Entry("&Edit", "&Classes…", "", _ECG)
    LOG = Entry("&Edit", "Edit lo&g…", "", _PROJECT)

    SWITCH_WORKPLACE = Entry("&View", "Switch between Review and Learn", "Ctrl+Tab", _CASES)
    PAGE_ECG = Entry("-&View", "&ECG", "", _ECG)
    PAGE_DISCLOSURE = Entry("&View", "F&ull disclosure", "", _ECG)
    PAGE_REVIEW = Entry("&View", "&Questions", "", _CASES)
    PAGE_GALLERY = Entry("&View", "&Gallery", "", _CASES)
    PAGE_REVIEWERS = Entry("&View", "&Reviewers", "", _CASES)
    PAGE_SPACE = Entry("-&View", "&Case space", "", _CASES)
    PAGE_SETS = Entry("&View", "&Learning sets", "", _CASES)
    PAGE_RESULTS = Entry("&View", "&Training", "", _CASES)
    PAGE_STUDIES = Entry("&View", "&Studies", "", _CASES)
    PAGE_EDITOR = Entry("&View", "Sp&ace editor", "", _CASES)
    ZOOM_IN = Entry("-&View", "Faster paper", "+; =", _STRIP)
    ZOOM_OUT = Entry("&View", "Slower paper", "-", _STRIP)
    CALIPERS = Entry("&View", "Cali&pers", "C", _STRIP, "ruler", checkable=True)
    MARCH = Entry("&View", "&March out", "M", _STRIP, "arrow-left-right", checkable=True)
    EDIT_BEATS = Entry("&View", "Add and move beats by mouse", "E", _STRIP, "pencil-outline", checkable=True)
    TWELVE_LEADS = Entry("&View", "Twelve leads, 3 × 4", "Ctrl+L", _STRIP, checkable=True)
    BASELINE_FILTER = Entry("&View/Display &filters", "&Baseline wander, 0.5 Hz", "", _STRIP, checkable=True)
    MAINS_50 = Entry("&View/Display &filters", "Mains, &50 Hz", "", _STRIP, checkable=True)
    MAINS_60 = Entry("&View/Display &filters", "Mains, &60 Hz", "", _STRIP, checkable=True)
    MUSCLE_FILTER = Entry("&View/Display &filters", "&Muscle noise, 35 Hz", "", _STRIP, checkable=True)
    ENLARGE = Entry(
        "&View", "Give the ECG the whole &height", "H", _STRIP, "arrow-expand-vertical", checkable=True
    )
    DARK = Entry("-&View", "&Dark colours", "", checkable=True)

    NEXT_BEAT = Entry("&Go", "Next beat", "Right", _STEP)
    PREVIOUS_BEAT = Entry("&Go", "Previous beat", "Left", _STEP)
    NEXT_PAGE = Entry("&Go", "Next page", "PgDown", _STRIP)
    PREVIOUS_PAGE = Entry("&Go", "Previous page", "PgUp", _STRIP)
    START = Entry("&Go", "Start of the record", "Home", _STEP)
    END = Entry("&Go", "End of the record", "End", _STEP)
    GO_TO_TIME = Entry("&Go", "Go to &time…", "Ctrl+G", _STRIP, "clock-outline")
    NEXT_FINDING = Entry("-&Go", "Next finding", ".; F3", _FINDINGS, "chevron-down")
    PREVIOUS_FINDING = Entry("&Go", "Previous finding", ",; Shift+F3", _FINDINGS, "chevron-up")
    NEXT_SELECTED = Entry("-&Go", "Next selected beat", "]", (*_STEP, Need.SELECTION))
    PREVIOUS_SELECTED = Entry("&Go", "Previous selected beat", "[", (*_STEP, Need.SELECTION))
    NEXT_RECORD = Entry("-&Go", "Next record", "Ctrl+PgDown", _CASES)
    PREVIOUS_RECORD = Entry("&Go", "Previous record", "Ctrl+PgUp", _CASES)

    REVIEW = Entry("&Review", "Start or &resume the questions", "R", _CASES)
    LABEL_RECORD = Entry("&Review", "Ask about &this record alone", "", _ECG)
    YES = Entry("&Review", "&Yes, the episode is there", "Y", (*_ECG, Need.QUESTION))
    SKIP = Entry("&Review", "S&kip this question", "K", (*_CASES, Need.QUESTION))
    BACK = Entry("&Review", "&Back to the question before", "B", _CASES)
    AUDIT = Entry("&Review", "A&udit the labels…", "", _CASES)
    ACCEPT = Entry(
        "&Review", "&Accept the suggestions…", "Ctrl+Return", (*_ECG, Need.SUGGESTIONS), "check-all"
    )
    REVIEWER = Entry("-&Review", "Re&viewer’s name and blind review…", "", _CASES, "account-outline")
    MERGE = Entry("&Review", "&Merge another reviewer’s labels…", "", _CASES)
    ALIKE = Entry("-&Review", "Find beats &like this one", "L", _BEAT, "magnify")
    CONTRADICTED = Entry("&Review", "Find labels that their &neighbours contradict", "", _CASES)

    RECRUIT = Entry("&Learn", "&Recruit a learning set…", "Ctrl+R", _CASES, "auto-fix")
    LABEL_SET = Entry("&Learn", "&Label the learning set", "", (*_CASES, Need.SET))
    APPLY_MODEL = Entry("&Learn", "Appl&y a model to records…", "", (*_CASES, Need.MODEL))
    AUDIT_MODEL = Entry("&Learn", "&Audit the model…", "", (*_CASES, Need.MODEL))
    PIN = Entry("&Learn", "&Pin to the learning set", "Ctrl+K", (*_STEP, Need.SET), "pin-outline")
    BAR = Entry("&Learn", "&Bar from the learning set", "Ctrl+B", (*_STEP, Need.SET), "cancel")
    OUTSIDE = Entry("-&Learn", "Select what the model has &never seen", "", (*_CASES, Need.MODEL))
    REPRODUCE = Entry("&Learn", "Run the paper’s &experiment", "", _ECG)
    TEMPLATES = Entry("&Learn", "&Disease templates…", "", _CASES)

    MANUAL = Entry("&Help", "&Manual", "F1")
    SHORTCUTS = Entry("&Help", "&Keyboard shortcuts", "Ctrl+/")
    DESKTOP_ENTRY = Entry("&Help", "Add qrsapp to the applications menu")
    ABOUT = Entry("&Help", "&About qrsapp")

    @property
    def title(self) -> str:
        """Its name outside a menu."""
        text = str(self.value.text.replace("&", "").removesuffix("…"))
        return f"Export {text.lower()}" if self.value.menu.endswith("Export") else text

    @property
    def shortcuts(self) -> list[QKeySequence]:
        """Its keys."""
        return QKeySequence.listFromString(self.value.keys) if self.value.keys else []

    @property
    def keys_text(self) -> str:
        """Its keys as this system writes them."""
        return " or ".join(keys.toString(QKeySequence.SequenceFormat.NativeText) for keys in self.shortcuts)


class ClassMenu(Enum):
    """The menus whose actions come from the scheme: each one's title, and the action that it stands above."""

    LABEL = "&Label as", Act.ADD_BEAT
    NEXT = "Next of a class", Act.NEXT_RECORD
    PREVIOUS = "Previous of a class", Act.NEXT_RECORD


class Actions(QObject):
    """The window's actions. A view gives them their handlers, and the window says whose needs are met."""

    def __init__(self, bar: QMenuBar) -> None:
        super().__init__(bar)
        self._actions: dict[Act, QAction] = {}
        self._handlers: dict[Act, Callable[[], object]] = {}
        self._lasting: set[Act] = set()
        self._numbered: list[Act] = []
        self.needs_met: Callable[[], set[Need]] = set
        self.class_menus: dict[ClassMenu, QMenu] = {}
        menus: dict[str, QMenu] = {}
        for act in Act:
            path = act.value.menu.removeprefix("-")
            top, _, sub = path.partition("/")
            if top not in menus:
                menus[top] = bar.addMenu(top)
            if act.value.menu.startswith("-"):
                menus[top].addSeparator()
            for each in (each for each in ClassMenu if each.value[1] is act):
                self.class_menus[each] = menus[top].addMenu(each.value[0])
            if path not in menus:
                menus[path] = menus[top].addMenu(sub)
            action = self._actions[act] = menus[path].addAction(act.value.text)
            action.setShortcuts(act.shortcuts)
            action.setCheckable(act.value.checkable)
            action.setIconVisibleInMenu(False)
            action.triggered.connect(lambda _=False, act=act: self._run(act))
            menus[path].setToolTipsVisible(True)

    def __getitem__(self, act: Act) -> QAction:
        return self._actions[act]

    def handle(self, handlers: dict[Act, Callable[[], object]], lasting: bool = False) -> None:
        """Say what some actions do. Those that are `lasting` outlive the open project."""
        self._handlers |= handlers
        self._lasting |= set(handlers) if lasting else set()

    def handler(self, act: Act) -> Callable[[], object]:
        """What an action does at present."""
        return self._handlers[act]

    def allows(self, needs: tuple[Need, ...]) -> bool:
        """Whether some needs are met this instant. A key can come before `enable` has caught up."""
        return not needs or self.needs_met().issuperset(needs)

    def forget_handlers(self) -> None:
        """Let go of those that belong to a project, so that its memory can be freed."""
        self._handlers = {act: self._handlers[act] for act in self._lasting}
        self.needs_met = set
        self.clear_classes(set())

    def clear_classes(self, keys: set[str]) -> None:
        """Empty the class menus. Other actions give up those `keys` that the next scheme's classes have."""
        for menu in self.class_menus.values():
            menu.clear()
        for act, action in self._actions.items():
            if act.shortcuts:
                action.setShortcuts([each for each in act.shortcuts if each.toString() not in keys])

    def number(self, pages: list[Act]) -> None:
        """Give Ctrl+1, Ctrl+2 and so on to the tabs on show, in their order."""
        for act in self._numbered:
            self._actions[act].setShortcuts([])
        for number, act in enumerate(pages, 1):
            self._actions[act].setShortcut(f"Ctrl+{number}")
        self._numbered = pages

    def paint_icons(self) -> None:
        """Give the actions their icons, in the present colours."""
        for act, action in self._actions.items():
            if act.value.icon:
                action.setIcon(theme.icon(act.value.icon))

    def enable(self, met: set[Need]) -> None:
        """Enable the actions whose needs are met. Each of the others says why it is not."""
        for menu in self.class_menus.values():
            for each in (menu.menuAction(), *menu.actions()):
                each.setEnabled(met.issuperset(LABELLING))
        for act, action in self._actions.items():
            reason = next((need.value for need in act.value.needs if need not in met), "")
            if action.isEnabled() == bool(reason) or action.statusTip() != reason or not action.data():
                action.setData(True)
                action.setEnabled(not reason)
                action.setStatusTip(reason)
                action.setToolTip(
                    tip(reason or (f"{act.title} ({act.keys_text})" if act.shortcuts else act.title))
                )

    def _run(self, act: Act) -> None:
        if self.allows(act.value.needs):
            self._handlers[act]()
