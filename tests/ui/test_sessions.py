import shutil

from PySide6.QtWidgets import QInputDialog

from shrinklab import api
from shrinklab.ui.settings import recent_files
from shrinklab.workspace import recovery
from shrinklab.workspace.figures import View
from tests.ui.user import files_chosen, until


def answer_prompt(user, command, text):
    user.menu(command)
    dialog = user.dialog(QInputDialog)
    dialog.setTextValue(text)
    dialog.accept()


def test_deleting_renaming_and_commenting_can_be_undone_and_redone(user):
    run = user.run()
    answer_prompt(user, "rename", "<b>mine</b> & yours")
    answer_prompt(user, "comment", "Looks right.")
    assert user.stage.view.title.text() == "1. <b>mine</b> & yours"
    assert "&lt;b&gt;mine" in user.window.run_list.item(0).toolTip()
    assert user.stage.view.summary.comment.text() == "Looks right."
    user.menu("delete")
    assert user.window.run_list.count() == 0
    user.menu("undo")
    assert user.stage.item is run
    user.menu("undo")
    user.menu("undo")
    assert (user.page.title, user.page.comment) == ("1. Toy", "")
    assert not user.window.menus.actions["undo"].isEnabled()
    user.menu("redo")
    assert user.page.title == "1. <b>mine</b> & yours"


def test_unsaved_work_is_asked_about_and_a_failed_save_keeps_the_window_open(user, tmp_path):
    user.run()
    assert user.window.isWindowModified()
    user.window.close()
    with files_chosen(tmp_path / "missing" / "work.h5"):
        user.answer("Save")
    assert "does not exist" in user.answer("OK")
    assert user.window.isVisible() and user.window.isWindowModified()
    user.save(tmp_path / "work.h5")
    assert not user.window.isWindowModified()
    assert recent_files() == [str(tmp_path / "work.h5")]
    assert user.window.close()


def test_the_view_of_a_plot_is_saved_with_its_run(user, launch, tmp_path):
    user.run()
    user.stage.view.tabs.set_plots(user.stage.plots, {"steps": View(y_log=True)})
    user.stage.view.tabs.view_changed.emit()
    user.save(tmp_path / "work.h5")
    later = launch(tmp_path / "work.h5")
    until(lambda: later.stage.item)
    assert later.stage.view.tabs.views == {"steps": View(y_log=True)}


def test_the_work_of_a_window_that_died_is_offered_at_the_next_launch(user, launch, tmp_path):
    run = user.run(gain=3)
    folder = until(lambda: next((tmp_path / "home" / "recovery").glob("*/runs-*.h5"), None)).parent
    # A copy of the folder has no living owner, as after a kill.
    shutil.copytree(folder, folder.with_name("dead"), ignore=shutil.ignore_patterns(".*"))
    undecided = launch()
    undecided.answer("Cancel")
    undecided.window.close()
    later = launch()
    assert "not saved" in later.answer("Recover")
    assert until(lambda: later.stage.item).id == run.id
    assert later.window.isWindowModified()
    until(lambda: not recovery.abandoned())


def test_a_file_that_is_no_session_is_refused_and_the_work_stays(user, tmp_path):
    user.run()
    (tmp_path / "notes.h5").write_text("not a session")
    with files_chosen(tmp_path / "notes.h5"):
        user.menu("open")
    user.answer("Don't save")
    assert "not a Shrinklab session" in user.answer("OK")
    assert len(user.bench.session.runs) == 1


def test_a_dropped_session_opens(user, tmp_path):
    api.save(tmp_path / "work.h5", [api.run("toy", gain=2)])
    user.drop(tmp_path / "work.h5")
    assert until(lambda: user.stage.item).params["gain"] == 2
    assert user.window.windowTitle().startswith("Shrinklab – work.h5")
