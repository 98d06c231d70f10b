import numpy as np
import pytest

from shrinklab import api
from shrinklab.workspace.comparing import comparison
from shrinklab.workspace.session import Session


@pytest.fixture
def session(toy):
    session = Session()
    for gain in (1, 2):
        session.add(api.run("toy", {"rows": "example:wine"}, gain=gain))
    return session


def test_deleting_and_renaming_can_be_undone_and_redone(session, tmp_path):
    first, second = session.runs
    session.mark_saved(session.contents, tmp_path)
    session.rename(first, "Baseline")
    session.delete(first, *session.datasets)
    assert (session.runs, session.datasets, session.modified) == ([second], (), True)
    session.undo()
    assert (session.runs, len(session.datasets), session.label(first).title) == (
        [first, second],
        1,
        "Baseline",
    )
    session.undo()
    assert (session.label(first).title, session.modified, session.undo_text) == (first.title, False, None)
    session.redo()
    assert (session.label(first).title, session.redo_text) == ("Baseline", "Delete")


def test_a_run_is_found_by_id_or_number_and_numbers_are_not_reused(session):
    first, second = session.runs
    assert (session.run(first.id), session.run(2), session.run()) == (first, second, second)
    session.delete(second)
    session.add(api.run("toy"))
    assert session.label(session.run()).number == 3
    with pytest.raises(api.InputError, match="no run '2'"):
        session.run(2)


def test_a_comparison_shows_the_metrics_and_only_the_settings_that_differ(session):
    columns = comparison([("a", session.runs[0]), ("b", session.runs[1])]).columns
    assert list(columns)[:3] == ["Run", "gain", "Total"]
    np.testing.assert_allclose(columns["Total"], columns["gain"] * columns["plain_total"])
