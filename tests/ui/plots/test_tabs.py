from dataclasses import replace

import pytest

from shrinklab.ui.plots import PlotTabs
from shrinklab.workspace.figures import View
from tests.workspace.figures.gallery import gallery


@pytest.fixture
def tabs(qtbot):
    tabs = PlotTabs()
    qtbot.addWidget(tabs)
    tabs.resize(900, 640)
    tabs.show()
    return tabs


def shown(qtbot, tabs):
    qtbot.waitUntil(lambda: tabs.settled)
    return [view.plot.id for view in tabs.plot_views if view.isVisible()]


def test_plots_are_grouped_by_tab_and_do_not_overlap(qtbot, tabs):
    tabs.set_plots(gallery())
    assert [tabs.bar.tabText(index) for index in range(tabs.bar.count())] == ["Curves", "Pictures", "Genes"]
    assert shown(qtbot, tabs) == ["loss", "error", "scores", "weights"]
    assert len({view.pos().toTuple() for view in tabs.plot_views}) == 4
    tabs.bar.setCurrentIndex(2)
    assert shown(qtbot, tabs) == [plot.id for plot in tabs.visible_plots] == ["genes"]


def test_only_plots_that_changed_are_drawn_again(qtbot, tabs):
    plots = gallery()
    tabs.set_plots(plots)
    shown(qtbot, tabs)
    before = [view.canvas.shown for view in tabs.plot_views]
    tabs.set_plots([replace(plots[0]), *plots[1:]])
    shown(qtbot, tabs)
    same = [view.canvas.shown is scene for view, scene in zip(tabs.plot_views, before, strict=True)]
    assert same == [False, True, True, True]


def test_the_chosen_tab_stays_as_others_come_and_go(qtbot, tabs):
    plots = gallery()
    tabs.set_plots(plots[4:])
    tabs.bar.setCurrentIndex(1)
    for some in (plots[:2], [], plots):
        tabs.set_plots(some)
        shown(qtbot, tabs)
    assert shown(qtbot, tabs) == ["genes"]


def test_views_are_restored_reported_and_kept_across_tabs(qtbot, tabs):
    tabs.set_plots(gallery(), {"error": View(x_log=False)})
    shown(qtbot, tabs)
    assert not tabs.plot_views[1].canvas.shown.x.log
    with qtbot.waitSignal(tabs.view_changed):
        tabs.plot_views[0].y_log_action.trigger()
    for index in (1, 0):
        tabs.bar.setCurrentIndex(index)
        shown(qtbot, tabs)
    assert tabs.views == {"error": View(x_log=False), "loss": View(y_log=False)}
    assert not tabs.plot_views[0].canvas.shown.y.log
    with qtbot.waitSignal(tabs.export_requested) as request:
        tabs.plot_views[2].export_requested.emit()
    assert request.args[0].id == "scores"
