import json
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QGuiApplication, QImage, QPalette, QWheelEvent
from PySide6.QtWidgets import QApplication

from shrinklab.sdk import Axis, Chart, Images, Series, Table
from shrinklab.ui.plots import PlotView
from shrinklab.workspace.figures import View
from shrinklab.workspace.figures.palette import color
from tests.workspace.figures.gallery import awkward, gallery

PLOTS = {plot.id: plot for plot in gallery()}
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def show(qtbot):
    def shown(plot):
        view = PlotView()
        qtbot.addWidget(view)
        view.resize(640, 440)
        view.set_plot(plot)
        with qtbot.waitActive(view):
            view.show()
            view.activateWindow()
        view.grab()
        return view

    return shown


def pixel(view, x, y):
    scene = view.canvas.shown
    at = QPointF(float(scene.x.positions(x)), float(scene.y.positions(y)))
    return view.canvas.box.mapViewToScene(at).toPoint()


def count(widget, name):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    return int((np.frombuffer(image.constBits(), np.uint32) == QColor(name).rgb()).sum())


def wheel(view, at, steps):
    nothing = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
    event = QWheelEvent(QPointF(at), QPointF(at), QPoint(), QPoint(0, 120 * steps), *nothing)
    QApplication.sendEvent(view.canvas.viewport(), event)


def drag(qtbot, view, start, end, modifier=Qt.KeyboardModifier.NoModifier):
    qtbot.mousePress(view.canvas.viewport(), LEFT, modifier, start)
    qtbot.mouseMove(view.canvas.viewport(), end)
    qtbot.mouseRelease(view.canvas.viewport(), LEFT, modifier, end)


def test_one_view_draws_every_kind_of_plot_in_turn(show, qtbot):
    view = show(PLOTS["loss"])
    for plot in gallery() + awkward():
        view.set_plot(plot)
        view.grab()
        body = view.table if isinstance(plot, Table) else view.canvas
        assert body.isVisible()
        assert body.accessibleName() == plot.title
        qtbot.mouseMove(body.viewport(), body.rect().center())
        qtbot.keyClick(body, Qt.Key.Key_Right)


def test_the_pointer_reads_the_nearest_point(show, qtbot):
    view = show(PLOTS["loss"])
    qtbot.mouseMove(view.canvas.viewport(), pixel(view, 40, np.exp(-8)) + QPoint(1, 1))
    assert view.canvas.readout.text() == "Training\nEpoch: 40\nLoss: 0.0003355"


def test_a_matrix_runs_downwards_and_reads_its_cells(show, qtbot):
    view = show(PLOTS["confusion"])
    assert pixel(view, 0, 0).y() < pixel(view, 0, 2).y()
    qtbot.mouseMove(view.canvas.viewport(), pixel(view, 1, 2))
    assert view.canvas.readout.text().startswith("Predicted: versicolor\nTrue: virginica\nShare: 0.14")


def test_the_wheel_zooms_about_the_pointer_and_a_double_click_resets(show, qtbot):
    view = show(PLOTS["loss"])
    at = pixel(view, 20, 1e-2)
    with qtbot.waitSignal(view.view_changed):
        wheel(view, at, 3)
    assert np.ptp(view.view.x_range) < 35
    assert view.canvas.position(QPointF(at)).x() == pytest.approx(20, abs=1)
    qtbot.mouseDClick(view.canvas.viewport(), LEFT, pos=at)
    assert view.view == View()


def test_the_wheel_over_an_axis_leaves_the_other_free(show):
    view = show(PLOTS["loss"])
    wheel(view, QPoint(300, view.canvas.height() - 20), 2)
    assert (view.view.x_range is not None, view.view.y_range) == (True, None)


def test_dragging_pans_and_with_shift_zooms_to_a_box(show, qtbot):
    view = show(PLOTS["loss"])
    drag(qtbot, view, pixel(view, 10, 0.1), pixel(view, 30, 1e-3), Qt.KeyboardModifier.ShiftModifier)
    assert (*view.view.x_range, *view.view.y_range) == pytest.approx((10, 30, 1e-3, 0.1), rel=0.05)
    drag(qtbot, view, pixel(view, 25, 0.01), pixel(view, 15, 0.01))
    assert view.view.x_range == pytest.approx((20, 40), rel=0.05)


def test_the_legend_hides_a_curve_and_newer_data_keeps_the_view(show, qtbot):
    view = show(PLOTS["loss"])
    assert count(view.canvas, color(1)) > 50
    at = view.legend.visualItemRect(view.legend.item(1)).center()
    qtbot.mouseClick(view.legend.viewport(), LEFT, pos=at)
    wheel(view, pixel(view, 20, 1e-2), 1)
    chosen = view.view
    view.set_plot(replace(PLOTS["loss"]))
    assert view.view == chosen
    assert chosen.hidden == ("Validation",)
    assert count(view.canvas, color(1)) == 0
    assert not view.legend.geometry().intersects(view.canvas.geometry())
    view.set_plot(PLOTS["error"])
    assert view.view == View()


def test_clicks_and_drags_set_the_parameter_in_its_own_units(show, qtbot):
    view, picks = show(PLOTS["error"]), []
    view.picked.connect(lambda *pick: picks.append(pick))
    drag(qtbot, view, pixel(view, 0.01, 0.2), pixel(view, 2, 0.2))
    assert picks == [("lam", pytest.approx(0.01, rel=0.03)), ("lam", pytest.approx(2, rel=0.03))]
    assert view.view == View()


def test_the_keyboard_does_what_the_mouse_does(show, qtbot):
    view = show(PLOTS["error"])
    view.canvas.setFocus()
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Down):
        qtbot.keyClick(view.canvas, key)
    assert view.canvas.readout.text().startswith("Measured\nλ: 0.001\n")
    with qtbot.waitSignal(view.picked) as pick:
        qtbot.keyClick(view.canvas, Qt.Key.Key_Return)
    assert pick.args == ["lam", pytest.approx(1e-3)]
    qtbot.keyClick(view.canvas, Qt.Key.Key_Plus)
    assert view.view.x_range is not None
    qtbot.keyClicks(view.canvas, "0xy")
    qtbot.keyClick(view.canvas, Qt.Key.Key_Tab)
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Space)
    assert view.view == View(x_log=False, y_log=True, hidden=("Predicted",))
    with qtbot.waitSignal(view.export_requested):
        qtbot.keyClick(view.legend, Qt.Key.Key_E)


def test_colours_follow_the_palette(show, qtbot):
    view = show(PLOTS["loss"])
    view.setPalette(QPalette(QColor("#202020")))
    qtbot.waitUntil(lambda: count(view.canvas, color(0, dark=True)) > 50)
    assert count(view.canvas, "white") < 2000


def test_a_long_table_sorts_by_a_click_and_reports_the_rows_own_number(show, qtbot):
    values = np.random.default_rng(0).permutation(100_000)
    view = show(Table("t", "", {"<b>Value</b>": values}))
    header = view.table.horizontalHeader()
    for _ in range(2):
        qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(20, 8))
    assert view.view == View(sort="<b>Value</b>", descending=True)
    assert view.table.model().index(0, 0).data() == "99999"
    view.table.setCurrentIndex(view.table.model().index(0, 0))
    with qtbot.waitSignal(view.row_activated) as row:
        view.table.activated.emit(view.table.currentIndex())
    assert row.args == [values.argmax()]


def test_sentences_in_the_last_column_wrap(show):
    view = show(Table("t", "", {"Name": ["a", "b"], "Meaning": ["Short.", "A long sentence. " * 20]}))
    table = view.table
    assert table.rowHeight(1) > 2 * table.rowHeight(0)
    assert table.horizontalScrollBar().maximum() == 0


def test_the_menu_copies_the_figure_and_its_numbers(show, qtbot):
    view, clipboard = show(PLOTS["loss"]), QGuiApplication.clipboard()
    commands = {action.text(): action for action in view.menu.actions()}
    commands["Copy numbers"].trigger()
    qtbot.waitUntil(lambda: clipboard.text().startswith("Epoch\tTraining\tValidation\n0\t1.0\t1.001\n"))
    commands["Copy figure"].trigger()
    qtbot.waitUntil(lambda: clipboard.image().width() > 1000, timeout=60_000)
    clipboard.clear()


def test_a_large_plot_arrives_later_with_the_latest_view(show, qtbot):
    x = np.arange(300_000)
    view = show(Chart("long", "Long", (Series("a", x, np.sin(x / 50)),), Axis("Sample")))
    view.set_view(View(x_range=(0, 10)))
    view.set_view(View(x_range=(100, 200)))
    assert view.busy
    qtbot.waitUntil(lambda: not view.busy)
    view.grab()
    assert view.canvas.shown.x.span == (100, 200)
    assert view.canvas.box.geometry().bottom() < view.canvas.height() - 30
    assert count(view.canvas, color(0)) > 50


def test_a_large_plot_that_was_replaced_never_lands(show, qtbot):
    view = show(Images("large", "Large", np.zeros((1, 1000, 1000))))
    view.set_view(View(x_range=(0, 10)))
    view.set_plot(PLOTS["loss"])
    qtbot.wait(200)
    assert view.canvas.shown.raster is None


@pytest.mark.parametrize("plot", PLOTS.values(), ids=PLOTS)
def test_any_depth_of_zoom_can_be_drawn(show, plot):
    view = show(plot)
    for steps in (40, 40, 40, -400, -400) if view.canvas else ():
        wheel(view, QPoint(300, 200), steps)
        view.grab()
    assert View.from_json(json.loads(json.dumps(view.view.to_json(), allow_nan=False))) == view.view
