"""The base of every view: it redraws when told that it is stale, and only once it can be seen."""

from collections.abc import Callable

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from qrsapp.gui.common.turns import turns
from qrsapp.gui.common.widgets import CENTRE, button, column, holder, label, row
from qrsapp.gui.common.workspace import Workspace


class Panel(QWidget):
    """Shows its content, or in its place a notice that says what to do next."""

    def __init__(self, workspace: Workspace, *changes: SignalInstance) -> None:
        super().__init__()
        self.workspace = workspace
        self._stale = True
        for change in changes:
            change.connect(self.invalidate)
        self._remedy: Callable[[], object] | None = None
        self._heading, self.notice_text = label(role="heading"), label(role="muted", wrap=True)
        self._heading.setAlignment(CENTRE)
        self.notice_text.setAlignment(CENTRE)
        self.remedy_button = button("", lambda: self._remedy and self._remedy(), "primary")
        middle = column(
            None, self._heading, self.notice_text, row(None, self.remedy_button, None), None, spacing=10
        )
        self._faces = QStackedLayout(self)
        self._faces.addWidget(holder(row(None, (middle, 4), None, margin=8), "card"))

    def set_content(self, layout: QLayout, role: str = "") -> None:
        """Give the panel its content, once. `role` is a name in the style sheet."""
        self._faces.addWidget(holder(layout, role))
        self.show_content()

    def show_content(self) -> None:
        """Show the content in place of any notice."""
        self._faces.setCurrentIndex(1)

    def show_notice(
        self, heading: str, text: str, remedy: tuple[str, Callable[[], object]] | None = None
    ) -> None:
        """Show a notice in place of the content. `remedy` is a button's text and action."""
        self._heading.setText(heading)
        self.notice_text.setText(text)
        self.remedy_button.setVisible(remedy is not None)
        if remedy:
            self.remedy_button.setText(remedy[0])
            self._remedy = remedy[1]
        self._faces.setCurrentIndex(0)

    def invalidate(self) -> None:
        """Redraw soon, or when next shown."""
        self._stale = True
        turns().soon(self, self._refresh_if_stale)

    def refresh(self) -> None:
        """Bring the panel up to date with the workspace."""
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_if_stale()

    def _refresh_if_stale(self) -> None:
        if self._stale and self.isVisible():
            self._stale = False
            self.refresh()
