import gc
import threading

import numpy as np
import psutil
import pytest

from shrinklab.workspace.jobs import JobQueue
from tests.waiting import wait_for

SLOW = {"steps": 100_000, "pause": 0.002}


@pytest.fixture
def queue(toy):
    queue = JobQueue()
    yield queue
    queue.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("shrinklab")]


def ended(queue, task):
    wait_for(lambda: task in queue.collect() or task not in queue.tasks)
    return task


def test_a_failed_job_shows_its_cause_and_the_next_one_runs(queue):
    given = ({"fault": "raise"}, {"fault": "device"}, {"gain": -1}, {"gain": 2})
    broken, faulty, refused, good = [
        ended(queue, each) for each in [queue.run("toy", {}, p, None) for p in given]
    ]
    assert "the toy broke" in broken.failure.message and "Traceback" in broken.failure.details
    assert "OpenCL driver" in faulty.failure.message and not faulty.failure.details
    assert refused.failure.field == "gain"
    assert (good.state, good.result.metrics["total"]) == ("finished", 8)


def test_a_running_job_shows_progress_time_left_and_growing_plots(queue):
    task = queue.run("toy", {}, SLOW, None)
    assert wait_for(lambda: task.seconds_left) > 10
    series = task.live.plots[0].series[0]
    assert len(series.x) > 1
    np.testing.assert_array_equal(series.y, series.x**2)


def test_stop_keeps_the_last_checkpoint_and_cancel_discards_it(queue):
    stopped, cancelled, waiting = (queue.run("toy", {}, SLOW, None) for _ in range(3))
    waiting.cancel()
    assert ended(queue, waiting).state == "cancelled"
    wait_for(lambda: stopped.fraction)
    stopped.stop()
    wait_for(lambda: cancelled.fraction)
    cancelled.cancel()
    assert ended(queue, stopped).result.status == "stopped"
    assert stopped.result.arrays["scaled"].sum() == 4
    assert (ended(queue, cancelled).state, cancelled.result) == ("cancelled", None)


def test_a_result_cannot_land_after_its_cancel(queue):
    task = queue.run("toy", {}, {}, None)
    wait_for(lambda: task.ended)
    task.cancel()
    assert ended(queue, task).result is None


def test_the_latest_preview_wins_and_waits_behind_no_job(queue):
    long = queue.run("toy", {}, SLOW, None)
    first, last = queue.preview("toy", {}, SLOW, None), queue.preview("toy", {}, {"gain": 3}, None)
    assert ended(queue, last).result.metrics["total"] == 12
    assert first.state == "cancelled"
    assert not long.ended


def test_a_cancelled_sweep_keeps_its_points_and_resumes(queue):
    task = queue.sweep("toy", {}, {"pause": 0.01}, None, vary={"gain": range(12)})
    wait_for(lambda: task.live)
    task.cancel()
    part = ended(queue, task).result
    assert 0 < len(part.points) < 12
    whole = ended(queue, queue.resume(part, None)).result
    assert [run.metrics["total"] for run in whole.runs] == list(range(0, 48, 4))
    assert all(whole.points[index] is run for index, run in part.points.items())


def test_200_rounds_of_start_and_cancel_leak_neither_memory_nor_threads(queue):
    rows = np.ones((500, 1000))

    def rounds(count):
        for number in range(count):
            task = queue.run("toy", {"rows": rows}, SLOW, None)
            if number % 2:
                wait_for(lambda task=task: task.fraction)
            task.cancel()
            assert ended(queue, task).state == "cancelled"
        gc.collect()
        return psutil.Process().memory_info().rss, psutil.Process().num_threads()

    memory, threads = rounds(10)
    later_memory, later_threads = rounds(200)
    assert later_threads <= threads
    # The allocator keeps a few spare arrays; a leak would keep a hundred.
    assert later_memory - memory < 25 * rows.nbytes
