import subprocess
import sys

import pytest

from shrinklab import api
from shrinklab.workspace import recovery
from shrinklab.workspace.session import Session
from tests.waiting import wait_for

DOOMED = """
import time
from shrinklab import api
from shrinklab.workspace.jobs import JobQueue
from shrinklab.workspace.recovery import Recovery
from shrinklab.workspace.session import Session
session, keeper = Session(), Recovery()
session.add(api.run("toy", {"rows": "example:ecg"}, gain=2))
session.add(api.sweep("toy", vary={"gain": [1, 2]}))
session.rename(session.items[0], "Mine")
keeper.follow(session)
JobQueue(keeper.checkpoint).run("toy", {}, {"steps": 10**6, "pause": 0.01, "gain": 5}, None)
time.sleep(120)
"""


@pytest.fixture
def files(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("SHRINKLAB_HOME", str(tmp_path))
    return lambda: list(tmp_path.glob("recovery/*/[!.]*.h5"))


def test_after_a_kill_runs_sweeps_and_checkpoints_come_back(files):
    with subprocess.Popen([sys.executable, "-c", DOOMED]) as child:
        try:
            wait_for(lambda: len(files()) == 4)
            assert recovery.abandoned() == []
        finally:
            child.kill()
    folders = recovery.abandoned()
    session = recovery.restore(folders)
    finished, sweep, interrupted = session.items
    assert (session.label(finished).title, session.modified, session.problems) == ("Mine", True, ())
    assert (finished.arrays["scaled"] == 2 * finished.inputs["rows"].dense()).all()
    assert len(sweep.points) == 2
    assert (interrupted.status, interrupted.arrays["scaled"].sum()) == ("stopped", 20)

    keeper = recovery.Recovery()
    keeper.follow(session)
    keeper.adopt(folders)
    wait_for(lambda: not folders[0].exists())
    assert len(files()) == 4
    keeper.close()
    assert files() == []


def test_saved_and_deleted_work_is_not_offered_back(files, tmp_path):
    session, keeper = Session(), recovery.Recovery()
    try:
        for count, change in [
            (1, lambda: session.add(api.run("toy"))),
            (0, lambda: session.mark_saved(session.contents, tmp_path / "work.h5")),
            (1, lambda: session.add(api.run("toy"))),
            (0, lambda: session.delete(session.run())),
        ]:
            change()
            keeper.follow(session)
            wait_for(lambda count=count: len(files()) == count)
        assert keeper.error is None
    finally:
        keeper.close()
