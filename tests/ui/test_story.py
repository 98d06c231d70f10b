"""The main job, from an empty window to a reopened session, through the real widgets."""

import numpy as np
from PySide6.QtWidgets import QMessageBox
from scipy.io import savemat

from shrinklab.ui.exporting import ExportDialog
from tests.ui.user import click, enter, files_chosen, until


def import_file(user, path):
    with files_chosen(path):
        user.menu("import")
    user.finish_import()


def export_figure(user, format, path):
    click(user.window.menus.buttons["figures"])
    dialog = user.dialog(ExportDialog)
    enter(dialog.format_box, format)
    with files_chosen(path):
        click(dialog.export_button)
    until(lambda: f"Wrote {path}" in user.log)
    return path.read_bytes()


def test_import_run_four_models_export_save_and_reopen(launch, tmp_path):
    rng = np.random.default_rng(0)
    signals = rng.normal(size=(300, 24)) * (rng.random((300, 24)) < 0.1)
    np.savetxt(tmp_path / "signals.csv", signals, delimiter=",")
    labels = np.arange(120) % 2
    features = rng.normal(size=(120, 12)) + 3 * np.outer(labels, np.arange(12) == 0)
    savemat(tmp_path / "patients.mat", {"X": features, "Y": labels[:, None]})

    user = launch()
    assert user.window.windowTitle().startswith("Shrinklab")
    assert set(user.stage.welcome.cards) == set(user.bench.registry.models)
    import_file(user, tmp_path / "signals.csv")
    user.choose_model("ista")
    recovered = user.run(m=20)
    assert np.sum((recovered.arrays["reconstruction"] - signals) ** 2) < 0.01 * np.sum(signals**2)

    for model in ("dictionary-lista", "general-lista"):
        user.choose_model(model)
        user.fill(m=20, layers=4, epochs=100_000)
        click(user.panel.run_button)
        drawn = until(lambda: user.stage.item and user.stage.item.status == "running" and user.stage.plots)
        until(lambda drawn=drawn: user.stage.plots[0] is not drawn[0] and user.stage.view.tabs.plot_views)
        user.menu("stop")
        trained = user.wait()
        assert (trained.model, trained.inputs["signals"].n) == (model, 300)
        assert trained.device and trained.metrics["nmse_db"] < -1

    assert export_figure(user, "PDF", tmp_path / "figure.pdf").startswith(b"%PDF")
    assert b"<text" in export_figure(user, "SVG", tmp_path / "figure.svg")
    assert export_figure(user, "PNG", tmp_path / "figure.png").startswith(b"\x89PNG")
    assert b"," in export_figure(user, "Numbers as CSV", tmp_path / "figure.csv")

    user.choose_model("lasso-predictor")
    import_file(user, tmp_path / "patients.mat")
    # Classes three standard deviations apart cannot be told apart better than 6.7%.
    assert 0.02 < user.run().metrics["predicted_error"] < 0.16

    user.window.close()
    with files_chosen(tmp_path / "work.h5"):
        user.answer("Save")
        until(lambda: not user.window.isVisible())

    later = launch(tmp_path / "work.h5")
    until(lambda: later.stage.item)
    for place, before in enumerate(reversed(user.bench.session.runs)):
        later.click_run(place)
        assert later.stage.item.shown_metrics == before.shown_metrics
        assert [plot.id for plot in later.stage.plots[:-1]] == [plot.id for plot in before.plots]
        assert later.tab(before.plots[0].tab or before.plots[0].title)
    assert not later.window.isWindowModified() and not later.window.findChildren(QMessageBox)
    assert "Error" not in user.log + later.log


def test_data_chooses_a_model_and_comes_along_to_the_next(launch, tmp_path):
    rows = "".join(f"{k * 0.37 % 1:.3f},{k * 0.61 % 1:.3f},{'ab'[k % 2]}\n" for k in range(20))
    (tmp_path / "table.csv").write_text(f"height,weight,class\n{rows}")
    user = launch(tmp_path / "table.csv")
    user.finish_import()
    table, classes = user.bench.session.datasets
    assert (user.form.model.name, user.form.sources) == ("lasso-fit", {"features": table, "target": classes})
    user.choose_model("ridge-predictor")
    assert user.form.sources == {"features": table, "labels": classes}
    user.choose_model("ista")
    assert user.form.sources == {"signals": table}


def test_a_file_imported_at_an_input_fills_it_and_a_table_brings_its_labels(launch, tmp_path):
    rng = np.random.default_rng(0)
    savemat(tmp_path / "reviews.mat", {"fts": rng.random((20, 5)), "labels": np.arange(20)[:, None] % 2})
    np.save(tmp_path / "weights.npy", rng.random(20))
    user = launch()
    for model, role, name, filled in (
        ("lasso-predictor", "features", "reviews.mat", {"features", "labels"}),
        ("lasso-fit", "sample_weights", "weights.npy", {"features", "target", "sample_weights"}),
    ):
        user.choose_model(model)
        with files_chosen(tmp_path / name):
            enter(user.form.inputs[role], "Import a file")
        user.finish_import()
        assert set(user.form.sources) == filled
