import threading

import pytest
from PySide6.QtWidgets import QMessageBox

from shrinklab.ui import choosing
from shrinklab.ui.exporting import ExportDialog
from shrinklab.ui.settings import settings
from shrinklab.workspace.figures import View
from tests.workspace.figures.gallery import gallery

PATIENCE = 60_000


@pytest.fixture
def dialog(qtbot):
    settings().remove("export")
    plots = gallery()[:2]
    dialog = ExportDialog(None, plots, {"error": View(hidden=("Measured",))}, plots[1], "Run 7")
    qtbot.addWidget(dialog)
    dialog.open()
    dialog.format_box.setCurrentText("SVG figure")
    yield dialog
    qtbot.waitUntil(lambda: all(each.name != "shrinklab-background" for each in threading.enumerate()))
    settings().remove("export")


def test_the_preview_follows_the_latest_choice(dialog, qtbot):
    dialog.page.preset.textActivated.emit("Two columns")
    dialog.page.height_box.setValue(70)
    qtbot.waitUntil(lambda: dialog.status.text() == "175 × 70 mm", timeout=PATIENCE)
    assert dialog.preview.shown.width() / dialog.preview.shown.height() == pytest.approx(2.5, rel=0.02)
    dialog.format_box.setCurrentText("Numbers as CSV")
    qtbot.waitUntil(lambda: dialog.status.text() == "12 rows of 4 columns")
    assert dialog.preview.shown.startswith("λ,Predicted,")


def test_one_figure_is_saved_as_edited_and_viewed(dialog, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(choosing, "save_file", lambda parent, title, name, filters: tmp_path / name)
    dialog.wording.title_edit.setText("Cost in $ and $")
    dialog.wording.entries.item(0).setText("Theory")
    dialog.page.font_size.setValue(11)
    with qtbot.waitSignal(dialog.exported, timeout=PATIENCE) as exported:
        dialog.export_button.click()
    assert exported.args == [[tmp_path / "run-7-error.svg"]]
    figure = exported.args[0][0].read_text("utf-8")
    assert [text in figure for text in ("Cost in $ and $", "Theory", "Measured")] == [True, True, False]
    later = ExportDialog(dialog, [], {})
    assert later.page.font_size.value() == 11


def test_all_figures_keep_their_own_wording_and_replace_nothing(dialog, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(choosing, "choose_folder", lambda parent, title: tmp_path)
    (tmp_path / "run-7-loss.svg").write_text("mine")
    dialog.wording.title_edit.setText("Edited")
    dialog.figure_box.setCurrentIndex(0)
    with qtbot.waitSignal(dialog.exported, timeout=PATIENCE) as exported:
        dialog.all_button.click()
    assert ["Edited" in path.read_text("utf-8") for path in exported.args[0]] == [False, True]
    assert (tmp_path / "run-7-loss.svg").read_text() == "mine"


def test_a_failed_export_says_why_and_keeps_the_dialog(dialog, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(choosing, "save_file", lambda *_: tmp_path / "missing" / "figure.svg")
    dialog.export_button.click()
    qtbot.waitUntil(lambda: dialog.findChild(QMessageBox) is not None, timeout=PATIENCE)
    assert "Could not write" in dialog.findChild(QMessageBox).text()
    assert dialog.isVisible()
    assert dialog.export_button.isEnabled()
