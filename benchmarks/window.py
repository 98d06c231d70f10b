"""The window's launch, its longest stalls, the cost of live plots, and the time to cancel.

Run it on a display, or under `xvfb-run`: python -m benchmarks.window [launch] [stalls] [live] [cancel]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.timing import race
from shrinklab import api
from shrinklab.ui.guards import Guards
from shrinklab.ui.orders import Order
from shrinklab.ui.theme import apply_theme
from shrinklab.workspace.session import Session
from tests.ui.user import User, click, pause, until

_ONCE_VISIBLE = """
import os
def leave(window, *_):
    from PySide6.QtWidgets import QApplication
    while not window.windowHandle().isExposed():
        QApplication.processEvents()
    window.repaint()
    os._exit(0)
"""
_BARE = """
from PySide6.QtWidgets import QApplication
import pyqtgraph
application = QApplication([])
window = pyqtgraph.PlotWidget()
window.resize(1280, 720)
window.show()
leave(window)
"""
_OURS = """
from shrinklab import cli
from shrinklab.ui import app
app.start = leave
cli.main([])
"""
_TRAINING = {"m": 80, "p": 120, "n": 4000, "layers": 10, "epochs": 30}


def launch() -> None:
    def child(code: str) -> None:
        subprocess.run([sys.executable, "-c", _ONCE_VISIBLE + code], check=True)

    _compare(
        "Launch to a visible window", race({"ours": partial(child, _OURS), "bare": partial(child, _BARE)})
    )


def live(user: User) -> None:
    def watched() -> None:
        loop = QEventLoop()
        user.bench.ended.connect(loop.quit)
        user.bench.start(Order("dictionary-lista", params=_TRAINING))
        loop.exec()
        assert user.stage.item and user.stage.plots

    def headless() -> None:
        pause(300)
        start = time.perf_counter()
        api.run("dictionary-lista", **_TRAINING)
        times.append(time.perf_counter() - start)

    # The last plots are drawn after the run has ended, and must not be charged to the headless one.
    times: list[float] = []
    seconds = race({"ours": watched, "headless": headless})
    _compare("A run with live plots", seconds | {"headless": float(np.median(times[1:]))})


def cancel(user: User) -> None:
    slow = {
        "ista": {"p": 1000, "m": 500, "n": 2000, "tol": 0, "iterations": 100_000},
        "dictionary-lista": _TRAINING | {"epochs": 10_000},
    }
    for model, params in slow.items():
        times = []
        for round in range(5):
            task = user.bench.start(Order(model, params=params))
            until(lambda task=task: task.fraction > 0 or task.ended)
            pause(100 + 37 * round)
            assert not task.ended, task.failure
            start = time.perf_counter()
            click(user.window.queue.lines[task].cancel)
            user.wait()
            times.append(time.perf_counter() - start)
        print(f"| Cancel {model}, slowest of 5 | {1e3 * max(times):.0f} ms |", flush=True)


def stalls(user: User) -> None:
    for name, card in user.stage.welcome.cards.items():
        user.menu("welcome")
        pause(100)
        with _longest_stall(f"the example of {name}"):
            click(card)
            user.wait()
            pause(300)
    with _longest_stall("a sweep of 1,000 points, and browsing it"):
        small = {"p": 20, "m": 10, "n": 4, "sparsity": 2, "iterations": 20}
        user.bench.start(
            Order("ista", params=small, vary={"lam": np.geomspace(0.01, 1, 20).tolist()}, repeats=50)
        )
        user.wait(600)
        user.tab("Points")
        for _ in range(20):
            user.stage.view.point.stepUp()
            pause()
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "large.npy"), np.random.default_rng(0).random((125_000, 1000), np.float32))
        with _longest_stall("importing 500 MB"):
            user.drop(Path(folder, "large.npy"))
            user.finish_import()
            until(lambda: user.stage.plots)
            pause(300)
        with _longest_stall("saving all that"):
            user.save(Path(folder, "session.h5"))
        run = api.run("ista")
        api.save(Path(folder, "many.h5"), [replace(run, id=f"{number:012}") for number in range(200)])
        with _longest_stall("opening 200 runs and adding one"):
            user.drop(Path(folder, "many.h5"))
            until(lambda: user.window.run_list.count() == 200)
            pause(100)
            user.run()


@contextmanager
def _longest_stall(during: str) -> Iterator[None]:
    beats = [time.perf_counter()]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start()
    yield
    timer.stop()
    gaps = 1e3 * np.diff([*beats, time.perf_counter()])
    print(f"| Longest stall: {during} | {gaps.max():.0f} ms | {np.sum(gaps > 50)} over 50 ms |", flush=True)


def _compare(work: str, seconds: dict[str, float]) -> None:
    (_, ours), (name, other) = seconds.items()
    print(
        f"| {work} | {1e3 * ours:,.0f} ms | {name} {1e3 * other:,.0f} ms | {ours / other:.2f}x the time |",
        flush=True,
    )


def main(parts: list[str]) -> None:
    if "launch" in parts:
        launch()
    application = QApplication([])
    Guards(application)
    apply_theme("light")
    user = User()
    until(lambda: user.window.devices.count() > 1)
    for part in (stalls, live, cancel):
        if part.__name__ in parts:
            part(user)
            user.bench.set_session(Session())
    user.quit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["SHRINKLAB_HOME"] = home
        main(sys.argv[1:] or ["launch", "stalls", "live", "cancel"])
