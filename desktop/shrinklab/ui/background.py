"""Slow work off the GUI thread. The worker holds no Qt object, so none is ever collected there."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer

T = TypeVar("T")

_POLL_MS = 15


def in_background(
    parent: QObject,
    work: Callable[[], T],
    done: Callable[[T], object],
    failed: Callable[[BaseException], object] | None = None,
) -> Future[T]:
    """Call `work` on a thread, then `done` or `failed` on this one, unless `parent` has gone by then.

    Without `failed`, an error reaches `sys.excepthook`.
    """
    future: Future[T] = Future()
    threading.Thread(target=_fulfil, args=(future, work), name="shrinklab-background", daemon=True).start()
    when_done(parent, future, done, failed)
    return future


def when_done(
    parent: QObject,
    future: Future[T],
    done: Callable[[T], object],
    failed: Callable[[BaseException], object] | None = None,
) -> None:
    """Like `in_background`, for work that is already under way."""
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


def _fulfil(future: Future[Any], work: Callable[[], Any]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)
