"""What the window remembers between launches."""

from pathlib import Path

from PySide6.QtCore import QSettings

from shrinklab.workspace.files import home

_RECENT_FILES = 10


def settings() -> QSettings:
    return QSettings(str(home() / "window.ini"), QSettings.Format.IniFormat)


def remembered(key: str, default: str = "") -> str:
    return str(settings().value(key, default))


def recent_files() -> list[str]:
    """The sessions opened or saved last, newest first."""
    return [name for name in remembered("recent").split("\n") if name]


def add_recent_file(path: Path) -> None:
    names = dict.fromkeys([str(path.absolute()), *recent_files()])
    settings().setValue("recent", "\n".join(list(names)[:_RECENT_FILES]))
