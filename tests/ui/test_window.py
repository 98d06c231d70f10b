import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from shrinklab.ui.dialogs.applying import ApplyDialog
from shrinklab.ui.dialogs.manual import ManualDialog
from shrinklab.ui.dialogs.plugins import PluginsDialog
from shrinklab.ui.dialogs.text import TextDialog
from tests.ui.user import click, files_chosen, press, until


def paste(user, text):
    QGuiApplication.clipboard().setText(text)
    user.menu("paste")
    user.finish_import()


def test_a_wrong_value_is_shown_at_its_field_and_nothing_runs(user):
    user.run(gain=-1)
    error = user.form.rows["gain"].error
    assert error.isVisible() and "greater than or equal to 0" in error.text()
    assert not user.bench.rows
    user.fill(gain=2)
    assert not error.isVisible()


def test_a_pasted_table_is_run_continued_and_applied(user, tmp_path):
    paste(user, "a\tb\n1\t2\n3\t4.5\n")
    first = user.run(gain=2)
    assert first.metrics["total"] == 21
    user.menu("continue")
    assert user.wait().runs == {"start": first}
    (tmp_path / "new.csv").write_text("a,b\n10,20.5\n5,6.5\n")
    click(user.window.menus.buttons["apply"])
    dialog = user.dialog(ApplyDialog)
    with files_chosen(tmp_path / "new.csv"):
        click(dialog.bring)
    user.finish_import()
    until(dialog.save.isEnabled)
    with files_chosen(tmp_path / "out.npy"):
        click(dialog.save)
    user.wait()
    assert np.load(tmp_path / "out.npy").tolist() == [[20, 41], [10, 13]]


def test_a_deleted_data_set_leaves_the_form(user):
    paste(user, "a\tb\n1\t2\n3\t4.5\n")
    assert user.form.sources
    user.menu("delete")
    assert not user.form.sources and not user.bench.session.datasets


def test_ticked_runs_are_overlaid_with_a_table_of_what_differs(user):
    for gain in (1, 2, 3):
        user.run(gain=gain)
    user.click_run(0, tick=True)
    user.click_run(2, tick=True)
    plots = {plot.id: plot for plot in user.stage.plots}
    assert plots["comparison"].columns["gain"].tolist() == [1, 3]
    assert plots["comparison"].columns["Total"].tolist() == [4, 12]
    assert len(plots["steps"].series) == 2
    user.menu("delete")
    assert [run.params["gain"] for run in user.bench.session.runs] == [2]


def test_a_preview_is_shown_but_not_recorded_and_the_latest_wins(user):
    run = user.run()
    for gain in (2.0, 3.0, 4.0):
        user.stage.picked.emit("gain", gain)
    assert user.wait().metrics["total"] == 16
    assert user.form.editors["gain"].value() == "4"
    assert user.bench.session.runs == [run]
    user.menu("back")
    assert user.stage.item is run


def test_a_sweeps_points_can_be_browsed_and_run_again(user):
    user.vary("Gain", "1, 2, -1")
    user.vary("Offset", "0, 10", axis=1)
    sweep = user.run()
    assert sweep.headline == "4 of 6 points, 2 failed"
    user.stage.view.tabs.row_activated.emit("points", 3)
    assert user.stage.item.metrics["total"] == 18
    user.menu("rerun")
    assert user.form.order().params == {"gain": 2, "offset": 10} and not user.form.order().vary
    user.stage.view.point.stepUp()
    assert user.page.failed and "gain" in user.page.message


def test_copied_python_repeats_the_run(user):
    user.run(gain=2.5)
    user.menu("python")
    user.wait()
    names = {}
    exec(QGuiApplication.clipboard().text(), names)
    assert names["run"].metrics["total"] == 10


def test_a_plugin_can_be_switched_off_and_its_runs_stay(user):
    user.run()
    user.menu("plugins")
    plugins = user.dialog(PluginsDialog)
    [line] = plugins.list.findItems("toy", Qt.MatchFlag.MatchExactly)
    assert (line.text(1), line.text(2)) == ("1.2", "strangers")
    line.setCheckState(0, Qt.CheckState.Unchecked)
    user.wait()
    assert line.text(4) == "Off"
    assert "toy" not in user.stage.welcome.cards and user.form.model.name != "toy"
    assert user.page.verdict == "It adds up." and not user.window.menus.actions["rerun"].isEnabled()


def test_a_broken_plugin_is_reported_and_the_rest_load(install_plugins, launch):
    install_plugins(broken="raise ImportError('no such thing')")
    user = launch()
    assert "broken failed to load: ImportError: no such thing" in user.log
    assert "lasso-fit" in user.stage.welcome.cards


def test_help_has_the_manual_citation_and_diagnostics(user):
    user.menu("manual")
    assert "The Shrinklab manual" in until(user.dialog(ManualDialog).page.toPlainText)
    for command, expected in (("cite", "Shrinklab"), ("diagnostics", "plugin toy (strangers 1.2): loaded")):
        user.menu(command)
        dialog = user.dialog(TextDialog)
        press(dialog, "Copy")
        assert expected in QGuiApplication.clipboard().text()
        dialog.reject()


def test_layout_and_model_are_remembered(user, launch):
    user.window.docks[-1].close()
    user.window.close()
    later = launch()
    assert not later.window.docks[-1].isVisible() and later.form.model.name == "toy"
    later.menu("layout")
    assert later.window.docks[-1].isVisible()


def test_it_fits_a_small_screen_and_works_by_keyboard(user):
    user.window.activateWindow()
    until(user.window.isActiveWindow)
    user.menu("go-3")
    reached = []
    while not reached or reached[-1] not in (user.panel.run_button, *reached[:-1]):
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        reached.append(QApplication.focusWidget())
    names = [each.accessibleName() for each in reached[1:9]]
    assert names == ["Rows", "Start", "Gain", "Offset", "Steps", "Pause", "Levels", "Fault"]
    QTest.keyClick(user.form.editors["gain"].line, Qt.Key.Key_Return)
    assert user.wait().metrics["total"] == 4
    smallest = user.window.minimumSizeHint()
    assert smallest.width() <= 1280 and smallest.height() <= 660
    keys = [key.toString() for action in user.window.menus.actions.values() for key in action.shortcuts()]
    assert len(keys) == len(set(keys)) and all(keys)
