"""Retakes the manual's pictures by doing the tutorials' jobs in the real window.

SHRINKLAB_DATA=FOLDER python -m tools.screenshots [window] [ecg] [genes] [octane] [gap]
"""

import os
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtWidgets import QApplication, QWidget

from benchmarks.timing import data_folder
from shrinklab.ui.dialogs.applying import ApplyDialog
from shrinklab.ui.dialogs.presets import PresetsDialog
from shrinklab.ui.exporting import ExportDialog
from shrinklab.ui.guards import Guards
from shrinklab.ui.importing import ImportDialog
from shrinklab.ui.theme import apply_theme
from tests.ui.user import User, click, enter, pause, until

_IMAGES = Path(__file__).parents[1] / "docs" / "images"
_PATIENCE = 900


def shoot(widget: QWidget, name: str) -> None:
    pause(1200)
    picture = ImageQt.fromqpixmap(widget.grab()).convert("RGB")
    picture.quantize(256, Image.Quantize.MEDIANCUT).save(_IMAGES / f"{name}.png", optimize=True)


def bring(user: User, file: str, picture: str = "") -> None:
    user.drop(data_folder() / file)
    dialog = user.dialog(ImportDialog)
    dialog.resize(1100, 620)
    until(lambda: dialog.draft)
    if picture:
        shoot(dialog, picture)
    user.finish_import()


def run(user: User, **texts: object) -> None:
    user.fill(**texts)
    click(user.panel.run_button)
    user.wait(_PATIENCE)
    print(user.page.title, user.page.verdict, sep=": ", flush=True)


def window(user: User) -> None:
    for name in ("lasso-fit", "ista"):
        click(user.stage.welcome.cards[name])
        user.wait()
        user.menu("welcome")
    user.choose_model("general-lista")
    bring(user, "mnist/t10k-images-idx3-ubyte.gz")
    run(user, m=200)
    user.tab("Signals")
    shoot(user.window, "window")


def ecg(user: User) -> None:
    bring(user, "signals/ecg.dat", "ecg-import")
    for model in ("ista", "general-lista"):
        user.choose_model(model)
        user.vary("Measurements", "32, 48, 64, 96, 128")
        user.form.sweep.keep.setChecked(True)
        run(user)
    user.click_run(0, tick=True)
    user.click_run(1, tick=True)
    shoot(user.window, "ecg-compare")
    user.click_run(0)
    user.stage.view.point.setValue(3)
    user.tab("Signals")
    shoot(user.window, "ecg-decoder")


def genes(user: User) -> None:
    bring(user, "classification/ALLAML.mat")
    run(user)
    user.tab("Stability")
    shoot(user.window, "genes-stability")
    user.choose_model("lasso-predictor")
    run(user, n=150)
    user.tab("Learning curve")
    shoot(user.window, "genes-learning-curve")


def octane(user: User) -> None:
    bring(user, "signals/gasoline.csv", "octane-import")
    run(user)
    shoot(user.window, "octane-fit")
    user.menu("apply")
    dialog = user.dialog(ApplyDialog)
    enter(dialog.rows, "gasoline.csv")
    user.wait()
    shoot(dialog, "octane-apply")


def gap(user: User) -> None:
    user.menu("presets")
    presets = user.dialog(PresetsDialog)
    enter(presets.search, "gap depth")
    presets.resize(720, 320)
    shoot(presets, "gap-presets")
    click(presets.run)
    user.wait(_PATIENCE)
    shoot(user.window, "gap-sweep")
    user.menu("figures")
    export = user.dialog(ExportDialog)
    until(lambda: "mm" in export.status.text())
    shoot(export, "gap-export")


def main(names: list[str]) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    Guards(QApplication([]))
    apply_theme("light")
    for job in (window, ecg, genes, octane, gap):
        if not names or job.__name__ in names:
            with tempfile.TemporaryDirectory() as home:
                os.environ["SHRINKLAB_HOME"] = home
                user = User(size=(1280, 760))
                until(lambda user=user: user.window.devices.count() > 1)
                job(user)
                user.quit()


if __name__ == "__main__":
    main(sys.argv[1:])
