"""The choice of OpenCL device."""

from PySide6.QtCore import Signal

from shrinklab.opencl import DeviceInfo
from shrinklab.ui.background import in_background
from shrinklab.ui.form.editors import Choice
from shrinklab.ui.labels import tip
from shrinklab.ui.settings import remembered, settings
from shrinklab.ui.workbench import Workbench
from shrinklab.workspace import devices


class DeviceChoice(Choice):
    ready = Signal()
    """A device has been found or chosen, so its kernels can be built."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__("Device")
        self._bench = bench
        self.setMinimumContentsLength(30)
        self.offer([("Looking for devices…", None)])
        self.activated.connect(self._choose)

    def survey(self) -> None:
        in_background(self, devices.survey, self._list, lambda error: self._none_works(str(error)))

    def _list(self, found: list[tuple[DeviceInfo, str | None]]) -> None:
        for info, failure in found:
            if failure:
                self._bench.log(f"{info.name} failed its self-test: {failure}", error=True)
        working = [info for info, failure in found if failure is None]
        if not working:
            self._none_works(devices.DRIVER_ADVICE)
            return
        named = [(f"{info.kind.upper()} {info.index}: {info.name}", str(info.index)) for info in working]
        self.offer([(f"Device: automatic ({working[0].kind.upper()})", None), *named])
        self.setToolTip(tip(f"Where new runs compute. Automatic prefers {working[0].name}."))
        self.setCurrentIndex(max(self.findText(remembered("device")), 0))
        self._choose()

    def _none_works(self, advice: str) -> None:
        self.offer([("No OpenCL device", None)])
        self.setToolTip(tip(advice))
        self._bench.log(f"No OpenCL device works. Sessions still open and export. {advice}", error=True)

    def _choose(self) -> None:
        settings().setValue("device", self.currentText())
        self._bench.device = self.value()
        self.ready.emit()
