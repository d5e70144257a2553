"""The one visual language: colours, fonts and icons, in light and dark."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from string import Template

import qtawesome
from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from qrsapp.core.about import shipped
from qrsapp.core.annotations.scheme import Scheme


@dataclass(frozen=True)
class Colours:
    """The colours of one theme, by their use."""

    window: str
    surface: str
    text: str
    muted: str
    faint: str
    line: str
    edge: str
    accent: str
    on_accent: str
    tint: str
    warning: str
    danger: str
    good: str
    paper: str
    fine_grid: str
    grid: str
    series: tuple[str, ...]  # after Okabe and Ito, for colour-blind readers

    def of(self, scheme: Scheme, code: int) -> str:
        """The colour of a scheme's class, or for -1 that of a case with none."""
        return self.numbered(scheme.classes[code].colour if code >= 0 else -1)

    def numbered(self, number: int) -> str:
        """The colour at a position in the palette, which has no end."""
        if number < 0:
            return self.faint
        return self.series[number] if number < len(self.series) else further_colour(number)


LIGHT = Colours(
    window="#f1f3f6", surface="#ffffff", text="#1c2330", muted="#5b6576", faint="#98a1af", line="#dfe3e9",
    edge="#c2c9d4", accent="#3452c4", on_accent="#ffffff", tint="#e5eafb", warning="#9a5b00",
    danger="#b3261e", good="#1b7a43", paper="#fffcfb", fine_grid="#fbe7e4", grid="#f1bdb6",
    series=("#0072b2", "#d55e00", "#009368", "#b8569a", "#b98300", "#3ba3dc", "#6b5fc7", "#59606b"),
)  # fmt: skip
DARK = Colours(
    window="#14171d", surface="#1d222b", text="#e6eaf1", muted="#a0aabb", faint="#6b7585", line="#2d3441",
    edge="#434c5c", accent="#8ca6ff", on_accent="#10152a", tint="#2b3552", warning="#f0b656",
    danger="#ff8a80", good="#5fd08d", paper="#1a1d24", fine_grid="#26252c", grid="#45353b",
    series=("#56b4e9", "#ff8a4c", "#2fc99b", "#e696c8", "#f0d442", "#3f83d6", "#a79cf5", "#b9c0cb"),
)  # fmt: skip
_current = LIGHT


def further_colour(number: int) -> str:
    """One of any number of colours, for where the series runs out."""
    return QColor.fromHsvF((0.2 + number * 0.618) % 1, 0.8, 0.75).name()


def colours() -> Colours:
    """The colours in use."""
    return _current


def apply(dark: bool) -> None:
    """Give the whole application the light or the dark theme."""
    global _current
    _current = chosen = DARK if dark else LIGHT
    palette, role = QPalette(QColor(chosen.surface), QColor(chosen.window)), QPalette.ColorRole
    for colour, roles in (
        (chosen.surface, (role.Base, role.ToolTipBase)),
        (chosen.window, (role.AlternateBase,)),
        (chosen.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (chosen.accent, (role.Highlight, role.Accent, role.Link)),
        (chosen.on_accent, (role.HighlightedText,)),
        (chosen.faint, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.faint))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setStyle("Fusion")
    application.setPalette(palette)
    sheet = (shipped("resources") / "style.qss").read_text(encoding="utf-8")
    application.setStyleSheet(Template(sheet).substitute(asdict(chosen)))


def icon(name: str, colour: str | None = None) -> QIcon:
    """A Material Design icon, by name."""
    colour = colour or _current.muted
    made: QIcon = _icon_font().icon(f"mdi6.{name}", color=colour, color_disabled=_current.edge)
    return made


@cache
def _icon_font() -> qtawesome.IconicFont:
    """The one font in use. `qtawesome.icon` loads twelve, and on Windows installs them for the user."""
    folder = Path(qtawesome.__file__).with_name("fonts")
    files = (next(folder.glob(f"materialdesignicons6-*.{kind}")).name for kind in ("ttf", "json"))
    return qtawesome.IconicFont(("mdi6", *files, str(folder)))


def application_icon() -> QIcon:
    """qrsapp's own icon."""
    return QIcon(str(shipped("resources") / "icon.svg"))


def font(pixels: int, bold: bool = False, italic: bool = False) -> QFont:
    """The application's font at a size in pixels."""
    made = QFont()
    made.setPixelSize(pixels)
    made.setBold(bold)
    made.setItalic(italic)
    return made


def faded(colour: str, opacity: float) -> QColor:
    """A colour made partly transparent."""
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made
