"""Slow work off the GUI thread. The worker holds no Qt object, so none is ever collected there."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from itertools import islice
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer

T = TypeVar("T")

_POLL_MS = 15


def in_background(
    parent: QObject,
    work: Callable[[], T],
    done: Callable[[T], object],
    failed: Callable[[BaseException], object] | None = None,
) -> None:
    """Call `work` on a thread, then `done` or `failed` on this one, unless `parent` has gone by then.

    Without `failed`, an error reaches `sys.excepthook`.
    """
    future: Future[T] = Future()
    threading.Thread(target=_fulfil, args=(future, work), name="shrinklab-background", daemon=True).start()
    timer = QTimer(parent, interval=_POLL_MS)

    def look() -> None:
        if not future.done():
            return
        timer.stop()
        timer.deleteLater()
        if failed and (error := future.exception()):
            failed(error)
        else:
            done(future.result())

    timer.timeout.connect(look)
    timer.start()


def one_at_a_time(parent: QObject, steps: Iterator[object]) -> None:
    """For work that needs this thread: the window gets a turn before each of the steps."""

    def step() -> None:
        for _ in islice(steps, 1):
            one_at_a_time(parent, steps)

    QTimer.singleShot(_POLL_MS, parent, step)


def _fulfil(future: Future[Any], work: Callable[[], Any]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)
