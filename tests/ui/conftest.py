import pytest


@pytest.fixture
def launch(qtbot, tmp_path, monkeypatch):
    """Opens windows as the application does, with settings of their own, and closes them afterwards."""
    from shrinklab.ui.guards import Guards
    from shrinklab.workspace import devices
    from shrinklab.workspace.jobs import JobQueue
    from tests.ui.user import User

    devices.survey()
    monkeypatch.setenv("SHRINKLAB_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(JobQueue, "warm_up", lambda *_: None)
    guards, users = Guards(None), []

    def open_window(*files):
        users.append(User(files))
        return users[-1]

    yield open_window
    for user in users:
        user.quit()
    guards.remove()


@pytest.fixture
def user(toy, launch):
    """A window with the model `toy` in its form."""
    user = launch()
    user.choose_model("toy")
    return user
