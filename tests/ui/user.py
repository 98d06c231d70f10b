"""Working the real window by mouse and keyboard, for tests, the benchmark and the manual's pictures."""

import time
from unittest.mock import patch

from PySide6.QtCore import QEvent, QEventLoop, QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit, QMessageBox

from shrinklab.ui import choosing
from shrinklab.ui.importing import ImportDialog
from shrinklab.ui.startup import start
from shrinklab.ui.window import MainWindow


def pause(milliseconds=10):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def until(condition, seconds=120):
    """Runs the event loop until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        pause()
    return value


def click(widget):
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def press(parent, text):
    """Clicks the visible button whose text starts with `text`."""

    def found():
        buttons = [
            each for each in parent.findChildren(QAbstractButton) if each.isVisible() and each.isEnabled()
        ]
        return next((each for each in buttons if each.text().replace("&", "").startswith(text)), None)

    click(until(found))


def enter(widget, text):
    """Types into a field, or picks the first entry of a list that starts with `text`."""
    widget = widget.focusProxy() or widget
    if isinstance(widget, QComboBox):
        place = widget.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert place >= 0, f"{text!r} is not among {[widget.itemText(i) for i in range(widget.count())]}"
        widget.setCurrentIndex(place)
        widget.activated.emit(place)
    else:
        (widget.findChild(QLineEdit) or widget).selectAll()
        QTest.keyClick(widget, Qt.Key.Key_Delete)
        QTest.keyClicks(widget, text)


def files_chosen(*paths):
    """Stands in for the system's file dialog."""
    return patch.object(choosing, "_chosen", lambda dialog: dialog.deleteLater() or list(paths))


class User:
    def __init__(self, files=(), size=(1280, 720)):
        self.window = window = MainWindow()
        self.bench, self.stage, self.panel = window.bench, window.stage, window.panel
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(*size)
        window.show()
        ready = []
        start(window, [str(name) for name in files], lambda: ready.append(True))
        until(lambda: ready)

    @property
    def form(self):
        return self.panel.form

    @property
    def page(self):
        return self.stage.view.page

    @property
    def log(self):
        return self.window.log.toPlainText()

    def menu(self, name):
        action = self.window.menus.actions[name]
        assert action.isEnabled(), f"{action.text()} is disabled"
        action.trigger()

    def dialog(self, kind):
        return until(
            lambda: next((each for each in self.window.findChildren(kind) if each.isVisible()), None)
        )

    def answer(self, choice):
        """Answers the message box, and returns what it said."""
        box = self.dialog(QMessageBox)
        text = box.text()
        press(box, choice)
        return text

    def choose_model(self, name):
        enter(self.panel.models, self.bench.registry.model(name).title)

    def fill(self, **texts):
        for name, text in texts.items():
            enter(self.form.rows[name].editor, str(text))

    def vary(self, title, values, axis=0):
        self.form.sweep.toggle.setChecked(True)
        enter(self.form.sweep.axes[axis].choice, title)
        enter(self.form.sweep.axes[axis].values, values)

    def run(self, **texts):
        """Fills the form, presses Run, and returns what is on show once the queue is empty."""
        self.fill(**texts)
        click(self.panel.run_button)
        return self.wait()

    def wait(self, seconds=120):
        until(lambda: not self.bench.queue.tasks and not self.bench.previewing, seconds)
        return self.stage.item

    def tab(self, title):
        tabs = self.stage.view.tabs
        titles = [tabs.bar.tabText(place) for place in range(tabs.bar.count())]
        tabs.bar.setCurrentIndex(next(at for at, each in enumerate(titles) if each.startswith(title)))
        until(lambda: tabs.settled)
        return tabs.plot_views

    def click_run(self, place, tick=False):
        runs = self.window.run_list
        area = runs.visualItemRect(runs.item(place))
        point = area.center()
        point.setX(area.left() + 9 if tick else point.x())
        QTest.mouseClick(runs.viewport(), Qt.MouseButton.LeftButton, pos=point)

    def drop(self, *paths):
        mime = QMimeData()
        mime.setUrls([QUrl.fromLocalFile(path) for path in paths])
        buttons = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
        self.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, mime, *buttons))

    def finish_import(self):
        dialog = self.dialog(ImportDialog)
        until(lambda: dialog.draft)
        click(dialog.import_button)

    def save(self, path):
        with files_chosen(path):
            self.menu("save")
        self.wait()

    def quit(self):
        self.window.close_without_asking()
        until(lambda: not self.window.isVisible())
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
