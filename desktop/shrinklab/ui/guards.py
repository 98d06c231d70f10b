"""What keeps the GUI thread safe and responsive beside Python's other threads."""

import gc
import sys
import threading
from types import TracebackType

from PySide6.QtCore import QObject, QTimer, Signal

from shrinklab.workspace.control import Failure

_COLLECT_MS = 250
_ROUNDS_BETWEEN_FULL = 120
_SWITCH_SECONDS = 0.0002


class Guards(QObject):
    """Collects garbage on this thread only, since a QObject that dies on another can crash the process."""

    uncaught = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._before = (sys.excepthook, threading.excepthook, sys.getswitchinterval())
        self._rounds = self._modules = 0
        sys.excepthook = self._catch
        threading.excepthook = lambda hook: self._catch(
            hook.exc_type, hook.exc_value or hook.exc_type(), None
        )
        # Each call from Qt into Python waits this long for a busy worker to let go of the interpreter.
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.disable()
        self._timer = QTimer(self, interval=_COLLECT_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def remove(self) -> None:
        self._timer.stop()
        sys.excepthook, threading.excepthook, interval = self._before
        sys.setswitchinterval(interval)
        gc.enable()

    def _collect(self) -> None:
        self._rounds += 1
        if gc.get_count()[0] > 700 or self._rounds % _ROUNDS_BETWEEN_FULL == 0:
            gc.collect(1 if self._rounds % _ROUNDS_BETWEEN_FULL else 2)
        # Libraries are many objects that never die; left in, they would make a full collection a stall.
        if len(sys.modules) > self._modules + 20:
            self._modules = len(sys.modules)
            gc.freeze()

    def _catch(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        self._before[0](kind, error, trace)
        self.uncaught.emit(Failure.of(error))
