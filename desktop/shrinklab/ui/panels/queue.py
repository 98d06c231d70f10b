"""The work under way, with its progress, time left, Stop and Cancel."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QProgressBar, QScrollArea, QVBoxLayout, QWidget

from shrinklab.ui import wording
from shrinklab.ui.labels import ElidedLabel, button, label
from shrinklab.ui.workbench import Workbench
from shrinklab.workspace.jobs import Task

_STEPS = 200


class QueueLine(QWidget):
    def __init__(self, task: Task) -> None:
        super().__init__()
        self._task = task
        self._title = ElidedLabel()
        self.state = ElidedLabel(role="muted")
        self._bar = QProgressBar(maximum=_STEPS, textVisible=False)
        self._bar.setAccessibleName("Progress")
        self.stop = button("Stop", task.stop, "End now and keep the result so far.")
        self.cancel = button("Cancel", task.cancel, "End now. A sweep keeps its finished points.")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        for line, widget in enumerate((self._title, self._bar, self.state)):
            grid.addWidget(widget, line, 0)
        grid.setColumnStretch(0, 1)
        for place, widget in enumerate((self.stop, self.cancel), 1):
            grid.addWidget(widget, 0, place, 3, 1)
        self.stop.setVisible(task.kind != "chore")

    def refresh(self, title: str) -> None:
        task = self._task
        self._title.setText(title)
        self.state.setText(" · ".join(dict.fromkeys(filter(None, [wording.progress(task), task.text]))))
        self._bar.setValue(round(_STEPS * task.fraction))
        self.cancel.setVisible(task.kind != "chore" or task.fraction > 0)
        self.stop.setEnabled(task.state == "running" and not task.stopping)


class QueuePanel(QScrollArea):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.lines: dict[Task, QueueLine] = {}
        self._idle = label("Nothing is running.", "muted")
        page = QWidget()
        self._column = QVBoxLayout(page)
        self._column.setContentsMargins(6, 0, 6, 0)
        self._column.addWidget(self._idle)
        self._column.addStretch()
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(self.sizeHint().height())
        bench.progressed.connect(self._refresh)
        bench.started.connect(self._refresh)

    def sizeHint(self) -> QSize:
        return QSize(400, 3 * self.fontMetrics().height())

    def _refresh(self) -> None:
        tasks = [task for task in self._bench.queue.tasks if task.kind != "preview"]
        for task in self.lines.keys() - tasks:
            self.lines[task].hide()
            self.lines.pop(task).deleteLater()
        for task in tasks:
            if task not in self.lines:
                self.lines[task] = QueueLine(task)
                self._column.insertWidget(self._column.count() - 1, self.lines[task])
                self.lines[task].show()
            self.lines[task].refresh(self._bench.title(task))
        self._idle.setVisible(not tasks)
