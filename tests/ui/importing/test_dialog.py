import threading

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget
from scipy import io, sparse

from shrinklab.sdk import Input
from shrinklab.ui.guards import Guards
from shrinklab.ui.importing import ImportDialog
from shrinklab.workspace.reading import load, parse_options
from shrinklab.workspace.reading.formats import npy
from tests.workspace.reading.samples import SAVERS

FITTING = (
    Input("features", "Features", "", missing=True),
    Input("target", "Target", "", "labels", missing=True, rows_like="features"),
    Input("groups", "Groups", "", "labels", rows_like="features"),
)
RECOVERY = (
    Input("matrix", "Matrix", ""),
    Input("measurements", "Measurements", "", "signals"),
    Input("signals", "Signals", "", "signals"),
)


@pytest.fixture
def parent(qtbot):
    window = QWidget()
    qtbot.addWidget(window)
    guards = Guards(window)
    yield window
    guards.remove()


@pytest.fixture
def opened(qtbot, parent):
    def opened(source, roles=FITTING, text=None):
        dialog = ImportDialog(parent, source, text=text, roles=roles)
        dialog.show()
        settle(qtbot, dialog)
        return dialog

    return opened


def settle(qtbot, dialog):
    qtbot.waitUntil(lambda: dialog.draft is not None, timeout=60_000)


def imported(qtbot, dialog):
    dialog.import_button.click()
    qtbot.waitUntil(dialog.isHidden, timeout=60_000)
    return {item.role: item.dataset for item in dialog.imported}


@pytest.fixture
def trial(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(24, 3)), columns=["<b>a</b>", "b", "c"])
    frame.iloc[3, 1] = np.nan
    frame = frame.assign(no=range(24), patient=np.arange(24) // 2, outcome=["ill", "well"] * 12)
    frame.to_csv(path := tmp_path / "trial.csv", sep=";", decimal=",", index=False)
    return path


def test_one_import_gives_features_target_and_groups(qtbot, opened, trial):
    dialog = opened(trial)
    assert "1 missing value" in dialog.subtitle.text()
    assert "'no' is an ID" in dialog.notes.text()
    assert dialog.side_plot.plot.caption == "12 are “ill”,  12 are “well”"
    dialog.controls.editors["missing"].set_value("drop")
    got = imported(qtbot, dialog)
    assert got["features"].columns == ("<b>a</b>", "b", "c")
    assert (got["target"].classes, got["groups"].columns) == (("ill", "well"), ("patient",))
    for dataset in got.values():
        again = load(dataset.origin.source, parse_options(dataset.origin.options))
        assert dataset.n == 23
        np.testing.assert_array_equal(again.values, dataset.values)


def test_columns_are_ticked_and_given_roles_by_keyboard(qtbot, opened, trial):
    dialog = opened(trial)
    preview = dialog.preview
    preview.setCurrentWidget(preview.columns)
    model = preview.columns.model()
    places = {model.index(row, 0).data(): model.index(row, 0) for row in range(model.rowCount())}
    for name in ("no", "b"):
        preview.columns.setCurrentIndex(places[name])
        qtbot.keyClick(preview.columns, Qt.Key.Key_Space)
    preview.columns.setCurrentIndex(places["c"])
    preview.columns.customContextMenuRequested.emit(preview.columns.rect().center())
    next(action for action in preview.menu.actions() if action.text() == "Use as target").trigger()
    preview.menu.close()
    got = imported(qtbot, dialog)
    assert got["features"].columns == ("<b>a</b>", "no", "outcome=ill", "outcome=well")
    assert got["target"].columns == ("c",)


def test_an_ambiguous_paste_waits_for_the_users_decision(qtbot, opened):
    dialog = opened(None, text="a\tb\ty\r\n1,234\t1\t5\r\n2,500\t0\t6\r\n")
    assert "decimals or thousands. Set “Decimal mark”" in dialog.error.text()
    assert not dialog.import_button.isEnabled()
    dialog.controls.editors["decimal"].set_value(",")
    assert imported(qtbot, dialog)["features"].values[:, 0].tolist() == [1.234, 2.5]


def test_a_recording_is_offered_in_windows_and_a_picture_in_patches(qtbot, opened, tmp_path):
    np.save(tmp_path / "beat.npy", np.sin(np.arange(4096)))
    dialog = opened(tmp_path / "beat.npy", RECOVERY)
    dialog.controls.editors["window"].setValue(128)
    dialog.controls.editors["stride"].setValue(129)
    settle(qtbot, dialog)
    assert "leaves gaps" in dialog.error.text()
    dialog.controls.editors["stride"].setValue(64)
    assert imported(qtbot, dialog)["signals"].values.shape == (63, 128)
    Image.new("L", (64, 80)).save(tmp_path / "plain.png")
    assert imported(qtbot, opened(tmp_path / "plain.png", RECOVERY))["signals"].values.shape == (80, 64)


def test_variables_fill_the_roles_that_their_names_suggest(qtbot, opened, tmp_path):
    io.savemat(path := tmp_path / "system.mat", {"A": np.ones((4, 9)), "y": np.arange(4.0)})
    got = imported(qtbot, opened(path, RECOVERY))
    assert {role: data.name for role, data in got.items()} == {
        "matrix": "system.mat::A",
        "measurements": "system.mat::y",
    }
    io.savemat(path, {"X": sparse.eye(9, 4).tocsc(), "Y": [0, 1, 1, 0]})
    dialog = opened(path)
    dialog.controls.editors["transpose"].set_value(True)
    assert [data.values.shape for data in imported(qtbot, dialog).values()] == [(4, 9), (4, 1)]


def test_labels_are_kept_out_of_signals(qtbot, opened):
    text = "".join(f"{k / 7},{k / 3},{k % 2}\n" for k in range(8))
    got = imported(qtbot, opened(None, RECOVERY, text))
    assert (got["signals"].p, got[None].column().tolist()) == (2, [0, 1] * 4)


@pytest.mark.parametrize("name", ["table.xlsx", "sparse.svm", "sound.wav", "struct.mat", "picture.tif"])
def test_other_formats_are_shown(opened, tmp_path, name):
    SAVERS[name](tmp_path / name)
    dialog = opened(tmp_path / name, ())
    assert not dialog.grab().isNull()
    assert (dialog.draft.error, dialog.draft.overview.table.shape) == ("", (4, 3))


def test_a_damaged_file_shows_its_cause(opened, tmp_path):
    (path := tmp_path / "broken.npy").write_bytes(b"\x93NUMPY\x01")
    dialog = opened(path)
    assert "broken.npy could not be read as NPY" in dialog.error.text()
    assert not dialog.import_button.isEnabled()


def test_reading_happens_on_another_thread_and_cancel_ends_it(qtbot, parent, tmp_path, monkeypatch):
    readers = []

    def endless(request):
        readers.append(threading.current_thread())
        while True:
            request.progress(0.5)
            threading.Event().wait(0.005)

    monkeypatch.setattr(npy, "read", endless)
    np.save(path := tmp_path / "slow.npy", [1])
    dialog = ImportDialog(parent, path)
    dialog.show()
    qtbot.waitUntil(lambda: dialog.progress.value() == 50, timeout=60_000)
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    readers[0].join(60)
    assert not readers[0].is_alive()
    assert dialog.imported == []


@pytest.mark.parametrize(
    ("name", "target", "p"),
    [
        ("uci/wdbc.data", "1", 30),
        ("signals/gasoline.csv", "octane", 401),
        ("regression/prostate.data", "lpsa", 8),
        ("amazon/books_400.mat", "labels", 400),
        ("uci/spambase.data", "57", 57),
    ],
)
def test_the_target_of_public_files_is_guessed(qtbot, opened, data, name, target, p):
    got = imported(qtbot, opened(data / name))
    assert (got["target"].name.rpartition("::")[2], got["features"].p) == (target, p)
