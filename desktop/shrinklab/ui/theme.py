"""Light and dark themes. Plots follow the application's palette."""

import tomllib
from functools import cache
from importlib.resources import files
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

THEMES = ("system", "light", "dark")

_RESOURCES = files("shrinklab.resources")
_Role = QPalette.ColorRole
_ROLES = {
    "window": (_Role.Window,),
    "base": (_Role.Base, _Role.ToolTipBase),
    "alternate": (_Role.AlternateBase,),
    "button": (_Role.Button,),
    "text": (_Role.Text, _Role.WindowText, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "border": (_Role.Mid,),
    "accent": (_Role.Highlight, _Role.Accent, _Role.Link, _Role.LinkVisited),
    "on_accent": (_Role.HighlightedText,),
}


def apply_theme(choice: str) -> None:
    """Dress the application in one of THEMES."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    colors = _colors()["dark" if choice == "dark" or (choice == "system" and system_is_dark) else "light"]
    sheet = Template((_RESOURCES / "themes" / "style.qss").read_text("utf-8")).substitute(colors)
    if sheet == application.styleSheet():
        return
    if not application.styleSheet():
        application.setStyle("Fusion")
    palette = QPalette(QColor(colors["button"]), QColor(colors["window"]))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(colors[name]))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colors["disabled"]))
    application.setPalette(palette)
    application.setStyleSheet(sheet)


def color(name: str) -> QColor:
    """A colour of the theme in use, by its name in colors.toml."""
    dark = QGuiApplication.palette().base().color().lightness() < 128
    return QColor(_colors()["dark" if dark else "light"][name])


def icon() -> QIcon:
    return QIcon(str(_RESOURCES / "icons" / "shrinklab.svg"))


@cache
def _colors() -> dict[str, dict[str, str]]:
    return tomllib.loads((_RESOURCES / "themes" / "colors.toml").read_text("utf-8"))
