"""Replaces PyInstaller's hook, to take only the plugins in use. The others bring GTK, QML and more."""

import re
from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

_USED = re.compile(
    r"/platforms/(lib)?q(windows|xcb|wayland|offscreen)\."
    r"|/(imageformats|iconengines)/(lib)?q(svg|svgicon|jpeg|ico)\."
    r"|/platforminputcontexts/lib(compose|ibus)"
    r"|/platformthemes/libqxdgdesktopportal"
    r"|/wayland-shell-integration/libxdg-shell"
    r"|/wayland-decoration-client/libbradient"
)

hiddenimports, _plugins, _translations = add_qt6_dependencies(__file__)
binaries = [(source, folder) for source, folder in _plugins if _USED.search(Path(source).as_posix())]
