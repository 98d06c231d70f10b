"""The installed plugins, each with a switch."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from shrinklab.ui.labels import label, tip
from shrinklab.ui.theme import color
from shrinklab.ui.workbench import Workbench
from shrinklab.workspace.plugins import Plugin, set_enabled


class PluginsDialog(QDialog):
    def __init__(self, parent: QWidget, bench: Workbench) -> None:
        super().__init__(parent)
        self._bench = bench
        self.setWindowTitle("Plugins")
        self.resize(820, 380)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setAccessibleName("Plugins")
        self.list.setHeaderLabels(["Plugin", "Version", "Package", "Module", "State"])
        self.list.addTopLevelItems([QTreeWidgetItem([each.name]) for each in bench.registry.plugins])
        self.state = label(wrap=True)
        self.state.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.addWidget(
            label("Untick a plugin to switch it off. Its stored runs still open.", "muted", True)
        )
        for widget in (self.list, self.state, buttons):
            column.addWidget(widget)
        self._fill()
        self.list.itemChanged.connect(self._switch)
        self.list.currentItemChanged.connect(lambda item: self.state.setText(item.text(4)))
        bench.models_changed.connect(self._fill)
        self.finished.connect(self.deleteLater)

    def _fill(self) -> None:
        self.list.blockSignals(True)
        for plugin in self._bench.registry.plugins:
            for item in self.list.findItems(plugin.name, Qt.MatchFlag.MatchExactly):
                item.setCheckState(0, Qt.CheckState.Checked if plugin.enabled else Qt.CheckState.Unchecked)
                for place, text in enumerate(
                    (plugin.version, plugin.package, plugin.module, _state(plugin)), 1
                ):
                    item.setText(place, text)
                item.setToolTip(4, tip(_state(plugin)))
                item.setForeground(4, color("error" if plugin.error else "text"))
        self.list.blockSignals(False)
        for place in range(4):
            self.list.resizeColumnToContents(place)

    def _switch(self, item: QTreeWidgetItem) -> None:
        name, enabled = item.text(0), item.checkState(0) == Qt.CheckState.Checked
        self._bench.chore(f"Switching {name}", lambda _: set_enabled(name, enabled), self._bench.set_registry)


def _state(plugin: Plugin) -> str:
    if plugin.error or not plugin.enabled:
        return f"Failed to load: {plugin.error}" if plugin.error else "Off"
    return ", ".join(
        [*(model.title for model in plugin.models), *(f"reads {r.name}" for r in plugin.readers)]
    )
