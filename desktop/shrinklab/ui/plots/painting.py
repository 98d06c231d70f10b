"""Keeping a fault in drawing from ending the application."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from PySide6.QtGui import QPainter


def guarded(paint: Callable[[Any, QPainter], None]) -> Callable[..., None]:
    """PySide can crash on an exception that leaves an item's `paint`, so it is reported here instead."""

    @wraps(paint)
    def paint_safely(item: Any, painter: QPainter, *_: Any) -> None:
        try:
            paint(item, painter)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)

    return paint_safely
