"""The first view: one example a model, and ways to bring data."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from shrinklab.sdk import Model
from shrinklab.ui.labels import Button, button, label, menu_text, tip
from shrinklab.ui.settings import recent_files
from shrinklab.ui.theme import icon


class ExampleCard(Button):
    def __init__(self, model: Model[Any]) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setAccessibleName(f"Run the example of {model.title}")
        self.setAccessibleDescription(model.example.summary)
        self.setToolTip(tip(model.example.summary))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(12, 9, 12, 9)
        self._column.setSpacing(3)
        self._column.addWidget(label(model.title, "heading", wrap=True))
        self._column.addWidget(label(model.summary, "muted", wrap=True))
        self._column.addStretch()
        self._column.addWidget(label(f"▸ {model.example.title}", "accent", wrap=True))

    def sizeHint(self) -> QSize:
        return self._column.sizeHint()


class Welcome(QScrollArea):
    example_chosen = Signal(object)
    import_requested = Signal()
    presets_requested = Signal()
    open_requested = Signal()
    recent_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.cards: dict[str, ExampleCard] = {}
        self._prompt = label("Loading the models…", "muted", wrap=True)
        self._grid = QGridLayout()
        self._grid.setSpacing(8)
        page = QWidget()
        page.setMaximumWidth(900)
        column = QVBoxLayout(page)
        column.setSpacing(10)
        column.addStretch(1)
        column.addLayout(self._masthead())
        column.addLayout(self._ways_in())
        column.addWidget(self._prompt)
        column.addLayout(self._grid)
        column.addStretch(2)
        self.setWidget(page)
        self.setAlignment(Qt.AlignmentFlag.AlignHCenter)

    def set_models(self, models: Sequence[Model[Any]]) -> None:
        for card in self.cards.values():
            self._grid.removeWidget(card)
            card.deleteLater()
        self.cards = {model.name: ExampleCard(model) for model in models}
        for place, model in enumerate(models):
            self.cards[model.name].clicked.connect(lambda _=False, m=model: self.example_chosen.emit(m))
            self._grid.addWidget(self.cards[model.name], *divmod(place, 2))
            self._grid.setColumnStretch(place % 2, 1)
        self._prompt.setText(
            "Or click a model to run its example:"
            if models
            else "No model is loaded. Edit > Plugins says why."
        )

    def _masthead(self) -> QHBoxLayout:
        logo = QLabel()
        logo.setPixmap(icon().pixmap(QSize(52, 52), self.devicePixelRatioF()))
        words = QVBoxLayout()
        words.setSpacing(0)
        words.addWidget(label("Shrinklab", "display"))
        words.addWidget(label("A workbench for sparse recovery and sparse classification", "muted", True))
        row = QHBoxLayout()
        row.addWidget(logo)
        row.addLayout(words, 1)
        return row

    def _ways_in(self) -> QHBoxLayout:
        row = QHBoxLayout()
        row.addWidget(button("Import data…", self.import_requested.emit, "Or drop a file here.", "primary"))
        row.addWidget(button("Presets…", self.presets_requested.emit, "Ready-made runs and sweeps."))
        row.addWidget(button("Open a session…", self.open_requested.emit))
        for name in recent_files()[:1]:
            title = self.fontMetrics().elidedText(Path(name).name, Qt.TextElideMode.ElideMiddle, 160)
            row.addWidget(
                button(f"Reopen {menu_text(title)}", partial(self.recent_chosen.emit, Path(name)), name)
            )
        row.addStretch()
        return row
