"""Writing files behind the work that produces them."""

import threading
import time
from collections.abc import Callable, Hashable

# After each round the writer rests this many times as long as it worked, to leave the cores to the job.
_REST = 8


class BackgroundWriter:
    """Calls writing functions on its own thread. Of several waiting under one key, only the last runs."""

    def __init__(self) -> None:
        self._waiting: dict[Hashable, Callable[[], object]] = {}
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self.error: Exception | None = None
        """Why the latest write failed, if it did."""
        self._thread = threading.Thread(target=self._work, name="shrinklab-writer", daemon=True)
        self._thread.start()

    def put(self, key: Hashable, write: Callable[[], object]) -> None:
        with self._changed:
            self._waiting[key] = write
            self._changed.notify()

    def close(self, finish: bool = True) -> None:
        """End the thread, after the waiting writes if `finish`."""
        with self._changed:
            if not finish:
                self._waiting.clear()
            self._closing.set()
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing.is_set())
                writes, self._waiting = list(self._waiting.values()), {}
            if not writes:
                return
            start = time.thread_time()
            while writes:
                try:
                    writes.pop(0)()
                    self.error = None
                except Exception as error:
                    self.error = error
            self._closing.wait(min(0.2 + _REST * (time.thread_time() - start), 30))
