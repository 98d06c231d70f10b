"""Making scenes without stalling the window."""

from PySide6.QtCore import QObject, Signal

from shrinklab.sdk import Chart, HeatMap
from shrinklab.ui.background import in_background
from shrinklab.workspace.figures import View
from shrinklab.workspace.figures.scene import Scene
from shrinklab.workspace.figures.staging import Drawing, stage

# As much as takes a few milliseconds.
_FEW_POINTS, _FEW_PIXELS = 30_000, 500_000


class Stager(QObject):
    """Stages a small plot at once, and a large one on a thread, always moving on to the latest request."""

    staged = Signal(object, object)
    """The plot and its scene."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: tuple[Drawing, View, int] | None = None
        self._working = False

    @property
    def busy(self) -> bool:
        return self._wanted is not None

    def request(self, plot: Drawing, view: View, columns: int) -> None:
        self._wanted = (plot, view, columns) if _is_large(plot) else None
        if self._wanted is None:
            self.staged.emit(plot, stage(plot, view, columns))
        self._start()

    def cancel(self) -> None:
        self._wanted = None

    def _start(self) -> None:
        if (wanted := self._wanted) and not self._working:
            self._working = True
            in_background(self, lambda: stage(*wanted), lambda scene: self._finish(wanted, scene), self._fail)

    def _finish(self, asked: tuple[Drawing, View, int], scene: Scene) -> None:
        wanted, self._working = self._wanted, False
        if wanted is asked:
            self._wanted = None
        # Slightly old data is worth showing while newer is staged, but an old zoom would undo the user's.
        if wanted and (wanted[0].id, wanted[1]) == (asked[0].id, asked[1]):
            self.staged.emit(asked[0], scene)
        self._start()

    def _fail(self, error: BaseException) -> None:
        self._wanted, self._working = None, False
        raise error


def _is_large(plot: Drawing) -> bool:
    if isinstance(plot, Chart):
        return sum(len(series.x) + 200 for series in plot.series) > _FEW_POINTS
    return (plot.values if isinstance(plot, HeatMap) else plot.images).size > _FEW_PIXELS
