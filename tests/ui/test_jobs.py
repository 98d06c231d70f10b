import threading

from PySide6.QtWidgets import QMessageBox, QProgressBar

from shrinklab import api
from shrinklab.workspace import devices
from tests.ui.user import click, files_chosen, pause, until


def start_slow(user):
    user.fill(steps=5000, pause=0.01)
    click(user.panel.run_button)
    task = user.bench.active[-1]
    until(lambda: task.live and task.live.arrays)
    return task


def test_plots_grow_while_a_run_goes_on_and_stop_keeps_it(user):
    task = start_slow(user)
    first = until(lambda: user.stage.plots and len(user.stage.plots[0].series[0].x))
    until(lambda: len(user.stage.plots[0].series[0].x) > first)
    until(lambda: "left" in user.window.queue.lines[task].state.text())
    click(user.window.queue.lines[task].stop)
    run = user.wait()
    assert run.status == "stopped"
    assert user.bench.session.runs == [run]
    assert not user.window.queue.lines


def test_cancel_leaves_nothing(user):
    click(user.window.queue.lines[start_slow(user)].cancel)
    user.wait()
    assert not user.bench.rows
    assert user.stage.currentWidget() is user.stage.welcome


def test_a_failed_job_shows_its_cause_and_the_next_one_runs(user):
    user.fill(fault="raise", pause=0.05)
    click(user.panel.run_button)
    assert user.run(fault="none").metrics["total"] == 4
    user.click_run(0)
    assert user.page.failed
    assert user.page.message == "RuntimeError: the toy broke"
    assert "Traceback" in user.log
    user.menu("delete")
    assert len(user.bench.rows) == 1


def test_closing_during_a_job_asks_and_can_save_what_there_is(user, tmp_path):
    task = start_slow(user)
    user.window.close()
    assert "still running" in user.answer("Cancel")
    assert user.window.isVisible() and not task.ended
    user.window.close()
    with files_chosen(tmp_path / "work.h5"):
        user.answer("Stop and save")
        until(lambda: not user.window.isVisible())
    assert [run.status for run in api.open(tmp_path / "work.h5").runs] == ["stopped"]


def test_closing_without_saving_ends_every_worker(user):
    task = start_slow(user)
    user.window.close()
    user.answer("Don't save")
    until(lambda: not user.window.isVisible())
    assert task.state == "cancelled"
    assert not [each.name for each in threading.enumerate() if each.name.startswith("shrinklab-")]


def test_a_job_of_the_session_before_never_lands_in_a_new_one(user):
    start_slow(user)
    user.menu("new")
    user.answer("Don't save")
    user.wait()
    assert not user.bench.rows and not user.bench.session.modified


def test_with_no_device_a_session_opens_and_exports_and_run_names_the_driver(
    toy, launch, tmp_path, monkeypatch
):
    api.save(tmp_path / "work.h5", [api.run("toy")])
    monkeypatch.setattr(devices, "discover", tuple)
    user = launch(tmp_path / "work.h5")
    until(lambda: user.stage.item and user.window.devices.currentText() == "No OpenCL device")
    with files_chosen(tmp_path / "arrays.npz"):
        user.menu("arrays")
    user.wait()
    assert (tmp_path / "arrays.npz").exists()
    user.menu("rerun")
    user.run()
    assert devices.DRIVER_ADVICE in user.page.message
    assert not user.window.findChildren(QMessageBox)


def test_a_cancelled_sweep_resumes_without_redoing_points(user, tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_DIARY", str(tmp_path / "diary"))
    user.fill(pause=0.02)
    user.vary("Gain", "1, 2, ..., 12")
    assert user.panel.run_button.text() == "Run sweep of 12 points"
    click(user.panel.run_button)
    until(lambda: user.stage.item and user.stage.item.points)
    user.menu("cancel")
    done = len(user.wait().points)
    assert 0 < done < 12
    click(user.window.menus.buttons["resume"])
    assert [run.metrics["total"] for run in user.wait().runs] == [4 * gain for gain in range(1, 13)]
    assert len((tmp_path / "diary").read_text().split()) <= 13
    assert len(user.bench.rows) == 1


def test_quick_rounds_of_start_and_cancel_leave_no_widgets_or_threads(user):
    def census():
        user.wait()
        pause(30)
        return len(user.window.findChildren(QProgressBar)), len(user.bench.rows)

    user.run()
    before, threads = census(), threading.active_count()
    user.fill(steps=5000, pause=0.001)
    for _ in range(200):
        click(user.panel.run_button)
        pause(0)
        user.bench.cancel_all()
    assert census() == before
    assert threading.active_count() <= threads
