"""The dialog that shows what a file holds and lets the user correct it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHBoxLayout,
    QProgressBar,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from shrinklab.sdk import Input, InputError
from shrinklab.ui.background import in_background
from shrinklab.ui.exporting import ExportDialog
from shrinklab.ui.importing.choices import Choices, afresh, holds_a_value_a_row, offered_roles
from shrinklab.ui.importing.controls import Controls, reworded
from shrinklab.ui.importing.drafts import Attempt, Draft, Drafter, Imported
from shrinklab.ui.importing.preview import TablePreview
from shrinklab.ui.labels import ElidedLabel, label, show_text, tip
from shrinklab.ui.plots import PlotView
from shrinklab.workspace.reading import ImportOptions, parse_options
from shrinklab.workspace.reading.documents import Part, Pasted
from shrinklab.workspace.reading.wording import counted, dimensions

_SIZE = QSize(1120, 660)
_ABREAST, _STACKED = QHBoxLayout.Direction.LeftToRight, QHBoxLayout.Direction.BottomToTop
_SETTLE_MS = 120
_RESPLITTING = {"transpose", "header", "skip_rows", "delimiter", "encoding"}
"""The options after which the columns may be different ones."""
_MOST_NOTES = 3


class ImportDialog(QDialog):
    def __init__(
        self,
        parent: QWidget | None,
        source: Path | str | None,
        *,
        text: str | None = None,
        roles: Sequence[Input] = (),
    ) -> None:
        """`text` is a pasted table, and `roles` are the inputs of the current model."""
        super().__init__(parent)
        self.imported: list[Imported] = []
        """Filled once the dialog is accepted."""
        self.draft: Draft | None = None
        """What the current choices give; None while that is being worked out."""
        self._roles = {spec.role: spec for spec in offered_roles(roles)}
        self._drafter: Drafter | None = Drafter(source or Pasted(text or ""), list(self._roles.values()))
        self._choices = Choices()
        self._shown = Draft(self._choices)
        self._attempt = Attempt()
        self._accept_when_ready = False
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._start)
        self._ticker = QTimer(self, interval=100)
        self._ticker.timeout.connect(self._show_progress)
        self._build(Path(source).name if source else "Pasted table")
        self._start()

    def accept(self) -> None:
        if self.draft is None:
            self._accept_when_ready = True
        elif not self.draft.error:
            self.imported = self.draft.imported
            super().accept()

    def done(self, result: int) -> None:
        self._attempt.cancelled = True
        self._settle.stop()
        self._ticker.stop()
        self._drafter = None
        super().done(result)

    def _build(self, name: str) -> None:
        self.setWindowTitle("Import data")
        self.resize(_SIZE.boundedTo(self.screen().availableSize() - QSize(20, 40)))
        self.subtitle, self.summary = ElidedLabel("Reading…", "muted"), ElidedLabel()
        self.controls = Controls(list(self._roles.values()))
        self.controls.variable_chosen.connect(self._choose_variable)
        self.controls.role_chosen.connect(self._choose_role)
        self.controls.picked.connect(self._pick)
        self.controls.options_edited.connect(self._edit_options)
        side = QScrollArea(widgetResizable=True)
        side.setFrameShape(QFrame.Shape.NoFrame)
        side.setWidget(self.controls)
        side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 42)

        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Reading the file")
        self.progress.setFixedWidth(220)
        self.progress.hide()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.import_button = buttons.addButton("&Import", QDialogButtonBox.ButtonRole.AcceptRole)
        self.import_button.setDefault(True)
        buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

        body, foot, layout = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        layout.setContentsMargins(16, 12, 16, 12)
        layout.addWidget(ElidedLabel(name, "title"))
        layout.addWidget(self.subtitle)
        layout.addSpacing(4)
        layout.addLayout(body, 1)
        layout.addSpacing(4)
        layout.addLayout(foot)
        body.addWidget(side)
        body.addLayout(self._build_views(), 1)
        foot.addWidget(self.summary, 1)
        foot.addWidget(self.progress)
        foot.addWidget(buttons)
        self.import_button.setFocus()

    def _build_views(self) -> QVBoxLayout:
        self.preview = TablePreview(self, list(filter(holds_a_value_a_row, self._roles.values())))
        self.preview.used.connect(self._use_columns)
        self.preview.picked.connect(self._pick_column)
        self.preview.categorised.connect(self._switch_categories)
        self.rows_plot, self.side_plot = PlotView(self), PlotView(self)
        for view in (self.rows_plot, self.side_plot):
            view.export_requested.connect(self._export_figure)
        self._plots = QFrame()
        self._plots.setProperty("role", "sheet")
        row = self._plot_box = QHBoxLayout(self._plots)
        row.setContentsMargins(3, 3, 3, 3)
        row.addWidget(self.rows_plot, 3)
        row.addWidget(self.side_plot, 1)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.error, self.notes = label("", "error", wrap=True), label("", "warning", wrap=True)
        views = QVBoxLayout()
        for message in (self.error, self.notes):
            message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            message.hide()
            views.addWidget(message)
        for part in (self.preview, self._plots):
            splitter.addWidget(part)
            part.hide()
        splitter.setSizes([1000, 1000])
        views.addWidget(splitter, 1)
        return views

    def _change(self, choices: Choices) -> None:
        self._choices, self.draft = choices, None
        self._attempt.cancelled = True
        self.import_button.setEnabled(True)
        self._settle.start()

    def _start(self) -> None:
        assert self._drafter
        attempt = self._attempt = Attempt()
        work = partial(self._drafter.draft, self._choices, attempt)
        try:
            parse_options(self._choices.options.chosen())
        except InputError as error:
            self._finish(attempt, replace(self._shown, choices=self._choices, error=str(error)))
            return
        self._ticker.start()
        in_background(self, work, partial(self._finish, attempt), partial(self._fail, attempt))

    def _show_progress(self) -> None:
        self.summary.setText("Reading…")
        self.progress.setValue(round(100 * self._attempt.share))
        self.progress.show()

    def _fail(self, attempt: Attempt, error: BaseException) -> None:
        self._finish(attempt, Draft(self._choices, error=f"The file could not be read: {error!r}"))

    def _finish(self, attempt: Attempt, draft: Draft) -> None:
        if attempt.cancelled:
            return
        self._ticker.stop()
        self.progress.hide()
        self.draft = self._shown = draft
        self._choices = draft.choices
        self._show(draft)
        if self._accept_when_ready:
            self._accept_when_ready = False
            self.accept()

    def _show(self, draft: Draft) -> None:
        view = draft.overview
        facts = [draft.format[:1].upper() + draft.format[1:]]
        if view:
            facts.append(dimensions(view.table.shape))
            facts += [counted(int(view.missing.sum()), "missing value")] * bool(view.missing.any())
            self.preview.show_overview(view)
        self.subtitle.setText("  ·  ".join(facts))
        self.controls.show_draft(draft)
        is_table = view and not view.table.item_shape and min(view.table.values.shape) > 1
        self.preview.setVisible(bool(view and (is_table or view.table.guesses or not draft.rows_plot)))
        for plot_view, plot in ((self.rows_plot, draft.rows_plot), (self.side_plot, draft.side_plot)):
            plot_view.setVisible(plot is not None)
            if plot:
                plot_view.set_plot(plot)
        is_recording = draft.choices.options.window and self.preview.isHidden()
        self._plot_box.setDirection(_STACKED if is_recording else _ABREAST)
        self._plot_box.setStretch(1, 3 if draft.choices.options.window or draft.choices.options.patch else 2)
        self._plots.setVisible(bool(draft.rows_plot or draft.side_plot))
        show_text(self.error, reworded(draft.error or draft.warning))
        notes = [reworded(note) for note in draft.notes]
        show_text(self.notes, "\n".join(notes[:_MOST_NOTES]))
        self.notes.setToolTip(tip("\n".join(notes)))
        self.summary.setText("" if draft.error else "     ".join(map(self._describe, draft.imported)))
        self.import_button.setEnabled(not draft.error)

    def _export_figure(self) -> None:
        view = self.sender()
        if isinstance(view, PlotView) and view.plot:
            ExportDialog(self, [view.plot], {view.plot.id: view.view}, view.plot).open()

    def _describe(self, item: Imported) -> str:
        title = self._roles[item.role].title if item.role else item.dataset.name.rpartition("::")[2]
        return f"{title}: {dimensions(item.dataset.values.shape)}"

    def _choose_variable(self, variable: str) -> None:
        options = ImportOptions(**self._choices.options.parsing()).but(categories=(), transpose=False)
        self._change(Choices(options, variable))

    def _choose_role(self, role: str | None) -> None:
        picks = {other: part for other, part in (self._choices.picks or {}).items() if other != role}
        self._change(replace(self._choices, role=role, picks=picks))

    def _pick(self, role: str, part: Part | None) -> None:
        picks = {
            other: old for other, old in (self._choices.picks or {}).items() if other != role and old != part
        }
        self._change(replace(self._choices, picks=picks | ({role: part} if part else {})))

    def _edit_options(self, changes: Mapping[str, Any]) -> None:
        choices = replace(self._choices, options=self._choices.options.but(**changes))
        if changes.get("window") or changes.get("patch"):
            # Pieces have no labels, and the column that held them is not part of the signal.
            labels = [part.column for part in (choices.picks or {}).values() if part.column]
            options = choices.options.but(drop=(*choices.options.drop, *labels))
            choices = replace(choices, options=options, picks={})
        self._change(afresh(choices) if _RESPLITTING & changes.keys() else choices)

    def _keys(self, columns: Sequence[int]) -> list[str]:
        assert self._shown.overview
        return [self._shown.overview.table.key(column) for column in columns]

    def _pick_column(self, column: int, role: str) -> None:
        self._pick(role, Part(self._choices.variable or "", self._keys([column])[0]))

    def _use_columns(self, columns: Sequence[int], used: bool) -> None:
        assert self._shown.overview
        options, keys = self._choices.options, dict.fromkeys(self._keys(columns))
        doubted = self._keys([column for column in columns if column in self._shown.overview.table.doubts])
        options = options.but(
            drop=(*(key for key in options.drop if key not in keys), *(() if used else keys)),
            keep=(*(key for key in options.keep if key not in keys), *(doubted if used else ())),
        )
        picks = {role: part for role, part in (self._choices.picks or {}).items() if part.column not in keys}
        self._change(replace(self._choices, options=options, picks=picks))

    def _switch_categories(self, columns: Sequence[int]) -> None:
        switched = set(self._choices.options.categories) ^ set(self._keys(columns))
        self._edit_options({"categories": tuple(sorted(switched))})
