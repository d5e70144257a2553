"""The labels that one key or click gives."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QSizePolicy, QToolButton

from qrsapp.core.annotations.symbols import ARTEFACT, CLASS_NAMES
from qrsapp.gui.common import drawing, theme
from qrsapp.gui.common.actions import Act, Actions
from qrsapp.gui.common.theme import BEAT_ORDER
from qrsapp.gui.common.widgets import tool

LABELS = {
    Act.LABEL_N: "N",
    Act.LABEL_S: "S",
    Act.LABEL_V: "V",
    Act.LABEL_Q: "Q",
    Act.LABEL_F: "F",
    Act.LABEL_X: ARTEFACT,
}


def symbol_colour(symbol: str) -> str:
    return theme.colours().of(BEAT_ORDER, BEAT_ORDER.index(symbol) if symbol in BEAT_ORDER else -1)


def label_buttons(acts: Actions, text: bool) -> list[QToolButton]:
    buttons = []
    for act, symbol in LABELS.items():
        acts[act].setIcon(drawing.chip_icon(symbol, symbol_colour(symbol)))
        acts[act].setAutoRepeat(False)
        acts[act].setIconText(CLASS_NAMES.get(symbol, "Artefact"))
        buttons.append(each := tool(acts[act], text))
        each.setObjectName("answer")
        each.setIconSize(QSize(24, 24))
        if text:
            each.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return buttons
