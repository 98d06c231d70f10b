import re
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from shrinklab import api
from shrinklab.models import dictionary_lista, general_lista
from shrinklab.models.common import problems
from shrinklab.models.common.quality import nmse_db
from shrinklab.unfolded import bounds

SMALL = {"p": 20, "m": 12, "sparsity": 2, "n": 400, "n_test": 200, "layers": 4, "epochs": 3}
QUICK = {**SMALL, "diagnostics": False}
ARCHITECTURES = get_args(general_lista.Architecture)


def walks(n, p, seed=0):
    """Signals that are constant between a few jumps."""
    rng = np.random.default_rng(seed)
    return np.cumsum(rng.standard_normal((n, p)) * (rng.random((n, p)) < 0.1), axis=1)


def documented_forward_pass():
    page = (Path(__file__).parents[3] / "docs/models/general-lista.md").read_text("utf-8")
    names = {}
    exec(
        next(block for block in re.findall(r"```python\n(.*?)```", page, re.S) if "def recover" in block),
        names,
    )
    return names["recover"]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_architecture_learns_and_is_rebuilt_from_its_export(architecture, tmp_path):
    from scipy.io import loadmat

    run = api.run(
        "general-lista",
        {},
        architecture=architecture,
        pattern=(1, 1, 2),
        sparse_in="dct" if architecture == "convolutional" else "identity",
        **SMALL,
    )
    assert run.metrics["nmse_db"] < run.metrics["linear_nmse_db"] - 0.5
    assert ("bound" in run.metrics) == (architecture not in ("auto", "coupled", "alista", "oblique"))
    assert any(("bounds the gap" if "bound" in run.metrics else "No bound") in note for note in run.notes)
    y = problems.draw_signals(30, 20, 2, None, 9) @ run.arrays["matrix"].T
    api.export_arrays(run, tmp_path / "net.npz")
    api.export_arrays(run, tmp_path / "net.mat")
    for weights in (np.load(tmp_path / "net.npz"), loadmat(tmp_path / "net.mat")):
        assert nmse_db(documented_forward_pass()(weights, y), run.apply(y)) < -80


def test_both_layouts_train_alike():
    cpu, gpu = (
        api.run("dictionary-lista", {}, device=f"{kind}-layout", **{**QUICK, "epochs": 1})
        for kind in ("cpu", "gpu")
    )
    assert cpu.metrics["nmse_db"] == pytest.approx(gpu.metrics["nmse_db"], abs=0.05)


def test_the_thesis_problem_from_a_random_start_with_fixed_steps():
    run = api.run(
        "dictionary-lista", {}, learn_steps=False, lam=0.05, start="random", epochs=12, diagnostics=False
    )
    truth, found = problems.draw_dictionary("orthogonal", 120, 0), run.arrays["dictionary"]
    assert run.metrics["atoms_found"] == np.sum(np.abs(truth.T @ found).max(axis=1) > 0.99) >= 118
    np.testing.assert_allclose(found.T @ found, np.eye(120), atol=1e-9)
    assert run.metrics["nmse_db"] == pytest.approx(-6.8, abs=0.3)


@pytest.mark.parametrize(("model", "target"), [("dictionary-lista", -25), ("general-lista", -30)])
def test_the_thesis_problem_needs_few_epochs(model, target):
    run = api.run(model, {}, epochs=3, n_test=1000, diagnostics=False)
    assert run.metrics["nmse_db"] < target
    assert run.metrics["atoms_found"] == 120


def test_fixed_steps_are_ista_in_the_callers_units_and_meet_theorems_2_1_and_2_19():
    matrix, signals = 7 * np.random.default_rng(0).standard_normal((12, 20)), 300 * walks(200, 20)
    inputs = {"matrix": matrix, "signals": signals[:150], "test_signals": signals[150:]}
    run = api.run("dictionary-lista", inputs, learn_steps=False, lam=4e4, layers=5, epochs=2)
    atoms, step, y = run.arrays["dictionary"], np.linalg.norm(matrix, 2) ** -2, signals[150:] @ matrix.T
    z = np.zeros((50, 20))
    for _ in range(5):
        u = z + step * (y - z @ (matrix @ atoms).T) @ matrix @ atoms
        z = u - u.clip(-step * 4e4, step * 4e4)
    assert 0.1 < np.mean(z == 0) < 0.9
    assert nmse_db(run.arrays["reconstruction"], z @ atoms.T) < -90
    radius = np.linalg.norm(signals[:150], axis=1).max()
    expected = bounds.theorem_2_1(bounds.Limits(135, 12, 20, 5, 20, 400, radius, radius))
    assert run.metrics["bound"] == pytest.approx(expected, rel=0.15)
    assert run.metrics["robustness"] < run.metrics["robustness_bound"] == pytest.approx(5 * step**0.5)
    assert run.metrics["test_loss"] < run.metrics["certificate"]


@pytest.mark.parametrize(
    ("change", "theorem"),
    [({}, "2.1 "), ({"step": 1.5}, "2.8"), ({"layers": 1}, "2.8"), ({"snr_db": 20}, "2.11"),
     ({"constraint": "penalty"}, "2.11"), ({"learn_steps": True}, "2.11")],
)  # fmt: skip
def test_a_theorem_is_used_only_where_its_assumptions_hold(change, theorem):
    run = api.run("dictionary-lista", {}, **{**QUICK, "learn_steps": False, **change})
    (note,) = (note for note in run.notes if "bounds the gap" in note)
    assert note.startswith(f"Theorem {theorem}")
    assert "vacuous" in note


@pytest.mark.parametrize("model", ["dictionary-lista", "general-lista"])
def test_units_do_not_matter(model):
    matrix, signals = np.random.default_rng(1).standard_normal((10, 24)), walks(500, 24)
    runs = [
        api.run(
            model, {"signals": signals * unit, "matrix": matrix * gain}, epochs=3, layers=4, diagnostics=False
        )
        for unit, gain in ((1, 1), (255, 1e3), (1e-6, 1))
    ]
    assert np.ptp([run.metrics["nmse_db"] for run in runs]) < 0.1
    assert runs[1].metrics["test_loss"] == pytest.approx(255 * runs[0].metrics["test_loss"], rel=0.02)


def test_the_test_signals_choose_nothing():
    first, second = (
        api.run(
            "general-lista", {"signals": walks(300, 16), "test_signals": test}, layers=3, diagnostics=False
        )
        for test in (walks(20, 16, 1), 1e3 * np.random.default_rng(2).random((70, 16)))
    )
    y = walks(10, 16, 3) @ first.arrays["matrix"].T
    np.testing.assert_array_equal(first.apply(y), second.apply(y))


@pytest.mark.parametrize("n", [12, 40, 600])
def test_gaussian_signals_leave_the_network_level_with_least_squares(n):
    rng = np.random.default_rng(n)
    signals = 5 + np.cumsum(rng.standard_normal((n + 400, 30)), axis=1)
    run = api.run(
        "general-lista", {"signals": signals[:n], "test_signals": signals[n:]}, m=8, layers=4, epochs=10
    )
    y = np.column_stack([signals @ run.arrays["matrix"].T, np.ones(n + 400)])
    least_squares = nmse_db(y[n:] @ np.linalg.lstsq(y[:n], signals[:n])[0], signals[n:])
    assert run.metrics["nmse_db"] < min(least_squares, run.metrics["linear_nmse_db"]) + 0.1
    assert nmse_db(run.apply(y[n:, :-1]), run.arrays["reconstruction"]) < -100


@pytest.mark.parametrize("architecture", ["auto", "free"])
def test_regression_without_a_matrix(architecture):
    y = np.random.default_rng(0).standard_normal((1500, 4))
    x = np.column_stack([y[:, 0] ** 3, np.tanh(3 * y[:, 1]) + y[:, 2]])
    run = api.run(
        "general-lista", {"measurements": y, "signals": x}, architecture=architecture, layers=3, epochs=15
    )
    assert run.metrics["nmse_db"] < run.metrics["linear_nmse_db"] - 3
    assert nmse_db(run.arrays["reconstruction"], x[run.arrays["test_rows"]]) == pytest.approx(
        run.metrics["nmse_db"]
    )


def test_windows_are_stitched_and_compared_with_wavelets():
    recording = 1000 + walks(1, 6005)[0]
    run = api.run("general-lista", {"signals": api.load(recording, window=32)}, m=12, layers=4, epochs=2)
    assert run.arrays["stitched"].shape == (1, 6005)
    assert np.std(run.arrays["stitched"][0] - recording) < 0.5
    assert abs(np.mean(run.arrays["stitched"][0] - recording)) < 0.1
    assert run.metrics["gain_over_bases_db"] > 0


def test_held_out_windows_do_not_reach_training():
    recording = walks(1, 3000)[0]
    spoiled = np.append(recording[:2560], 50 - recording[2560:])
    runs = [
        api.run(
            "general-lista",
            {"signals": api.load(each, window=32, stride=8)},
            m=12,
            layers=2,
            epochs=1,
            diagnostics=False,
        )
        for each in (recording, spoiled)
    ]
    np.testing.assert_array_equal(runs[0].arrays["decoder"], runs[1].arrays["decoder"])


def test_patches_are_mirrored_but_digits_are_not():
    sources = api.load("example:camera", patch=6).values[::6], "example:digits"
    runs = [
        api.run("general-lista", {"signals": each}, layers=2, epochs=0, diagnostics=False) for each in sources
    ]
    assert [any("mirrored" in note for note in run.notes) for run in runs] == [True, False]


def test_repeated_signals_never_straddle_a_split_or_earn_a_certificate():
    signals = np.random.default_rng(0).standard_normal((40, 10))
    quick = {"epochs": 1, "layers": 2, "diagnostics": False}
    run = api.run("dictionary-lista", {"signals": np.repeat(signals, 3, axis=0)}, **quick)
    assert np.bincount(np.unique(run.arrays["test_rows"] // 3, return_counts=True)[1]).tolist() == [
        0,
        0,
        0,
        8,
    ]
    run = api.run("dictionary-lista", {"signals": signals, "test_signals": signals[:9]}, **quick)
    assert "certificate" not in run.metrics
    assert any("9 test signals are also" in note for note in run.notes)


def test_a_matrix_that_does_not_fit_and_unused_parameters_are_pointed_out():
    signals, matrix = walks(60, 10), np.random.default_rng(0).standard_normal((6, 10))
    inputs = {"signals": signals, "matrix": matrix, "measurements": 1e3 * signals @ matrix.T}
    notes = " ".join(api.run("general-lista", inputs, epochs=1, filters=3, diagnostics=False).notes)
    assert "explains less than half" in notes
    assert "no use for filters" in notes


def test_noise_reaches_training_and_test():
    quiet, noisy = (api.run("general-lista", {}, snr_db=snr, **QUICK) for snr in (None, 5))
    assert all(noisy.metrics[name] > 1.5 * quiet.metrics[name] for name in ("train_loss", "test_loss"))


@pytest.mark.parametrize("model", ["dictionary-lista", "general-lista"])
@pytest.mark.parametrize("rate", [30, 1e9])
def test_divergent_training_keeps_the_best_finite_network(model, rate):
    start, run = (
        api.run(model, {}, **{**QUICK, "m": 10, "epochs": epochs}, learning_rate=rate) for epochs in (0, 3)
    )
    assert all(np.isfinite(values).all() for values in run.arrays.values())
    assert run.metrics["nmse_db"] <= start.metrics["nmse_db"] + 0.01
    assert any("diverged" in note for note in run.notes)


def test_a_reopened_run_applies_alike_and_trains_on(tmp_path):
    run = api.run("general-lista", {}, **{**QUICK, "epochs": 1}, seed=4)
    api.save(tmp_path / "work.h5", run)
    (reopened,) = api.open(tmp_path / "work.h5").runs
    y = np.random.default_rng(0).standard_normal((5, 12))
    np.testing.assert_array_equal(reopened.apply(y), run.apply(y))
    same, better = (
        api.run("general-lista", {"resume": reopened}, epochs=epochs, diagnostics=False) for epochs in (0, 10)
    )
    assert nmse_db(same.arrays["reconstruction"], run.arrays["reconstruction"]) < -80
    np.testing.assert_array_equal(better.arrays["matrix"], run.arrays["matrix"])
    assert better.metrics["nmse_db"] < run.metrics["nmse_db"] - 1


def test_continuing_cannot_change_the_network_or_certify_on_signals_that_it_has_seen():
    signals, quick = np.random.default_rng(0).standard_normal((60, 10)), {"epochs": 1, "diagnostics": False}
    run = api.run("dictionary-lista", {"signals": signals}, layers=2, **quick)
    with pytest.raises(api.InputError, match="layers = 2"):
        api.run("dictionary-lista", {"signals": signals, "resume": run}, layers=5)
    same, reordered = (
        api.run("dictionary-lista", {"signals": each, "resume": run}, **quick)
        for each in (signals, signals[::-1])
    )
    assert ["certificate" in each.metrics for each in (same, reordered)] == [True, False]
    assert any("layers = 2" in note for note in same.notes)


def test_the_rivals_are_the_real_ista_and_a_converged_lasso():
    run = api.run("dictionary-lista", {}, learn_steps=False, lam=0.05, n=3000, n_test=60, epochs=1)
    assert run.metrics["ista_nmse_db"] == pytest.approx(-6.8, abs=0.5)
    assert run.metrics["fista_steps"] < run.metrics["ista_steps"] <= 12
    assert run.metrics["gain_over_bases_db"] < -80


def test_stopping_keeps_a_usable_network(native_device):
    from shrinklab import sdk

    updates = []
    stop = lambda: sum(isinstance(each, sdk.Append) for each in updates) > 2  # noqa: E731
    params = general_lista.GeneralParams(**{**SMALL, "epochs": 1000})
    for update in general_lista.MODEL.compute(sdk.Job(params, {}, {}, lambda: native_device, stop)):
        updates.append(update)
    metrics = {
        key: value for each in updates if isinstance(each, sdk.Metrics) for key, value in each.values.items()
    }
    assert metrics["epochs"] == 2
    assert metrics["nmse_db"] < metrics["linear_nmse_db"]


def test_apply_names_the_width_that_it_needs():
    run = api.run("dictionary-lista", {}, **QUICK)
    assert run.apply(np.ones(12)).shape == (1, 20)
    for shape, cure in (
        ((3, 11), "run's matrix"),
        ((12, 5), "transpose them"),
        ((3, 20), "look like signals"),
    ):
        with pytest.raises(api.InputError, match=f"takes 12 measurements.*{cure}"):
            run.apply(np.ones(shape))
    with pytest.raises(api.InputError, match="units"):
        run.apply(np.full(12, 1e40))


ROWS = walks(50, 10)


@pytest.mark.parametrize(
    ("inputs", "params", "message"),
    [
        ({"signals": ROWS[:3]}, {}, "too few"),
        ({"signals": ROWS[0] + 1}, {}, "windows"),
        ({"signals": 0 * ROWS}, {}, "are zero"),
        ({"signals": 1e25 * ROWS}, {}, "units"),
        ({"signals": ROWS, "matrix": np.ones((4, 9))}, {}, "must have 9 values"),
        ({"signals": ROWS, "test_signals": ROWS.T}, {}, "transpose"),
        ({"measurements": ROWS}, {}, "Add the signals"),
        ({"signals": ROWS, "measurements": ROWS[:40]}, {}, "40 rows"),
        ({"signals": ROWS, "measurements": ROWS}, {"architecture": "alista"}, "needs the measurement matrix"),
        ({"signals": ROWS, "measurements": ROWS, "test_signals": ROWS}, {}, "need their measurements"),
        ({"signals": ROWS, "test_measurements": ROWS}, {}, "Add the test signals"),
        ({"signals": ROWS}, {"architecture": "pattern"}, "Give the pattern"),
        ({"signals": walks(10, 200_000)}, {"m": 2}, "GB of memory"),
    ],
)
def test_bad_input_names_its_cause(inputs, params, message):
    with pytest.raises(api.InputError, match=message):
        api.run("general-lista", inputs, **params)


@pytest.mark.parametrize("model", ["dictionary-lista", "general-lista"])
@pytest.mark.parametrize(
    ("signals", "params"),
    [(np.ones((20, 6)), {}), (ROWS, {"m": 1, "layers": 1}), (ROWS, {"m": 25}), (ROWS[:7], {"batch_size": 1}),
     (ROWS, {"atoms": 3}), ((50 * ROWS).astype(np.int8), {"atoms": 33, "loss": "unsquared"})],
)  # fmt: skip
def test_awkward_problems_give_finite_figures(model, signals, params):
    run = api.run(model, {"signals": signals}, **{"epochs": 2, "layers": 3, **params})
    assert all(np.isfinite(value) for value in run.metrics.values() if not isinstance(value, str))
    assert run.metrics["nmse_db"] <= run.metrics["linear_nmse_db"] + 3 or run.metrics["nmse_db"] < -80


@pytest.mark.parametrize("model", [dictionary_lista.MODEL, general_lista.MODEL], ids=lambda model: model.name)
def test_every_point_of_every_preset_has_valid_parameters(model):
    for preset in model.presets:
        assert set(preset.metrics) <= {metric.name for metric in model.metrics}
        for name, values in preset.vary.items():
            assert all(
                getattr(model.params(**preset.params, **{name: value}), name) == value for value in values
            )


def test_mnist_from_its_idx_file(data):
    images = data / "mnist/t10k-images-idx3-ubyte.gz"
    run = api.run(
        "general-lista", {"signals": images}, m=200, layers=5, epochs=1, test_share=0.6, diagnostics=False
    )
    assert run.metrics["nmse_db"] < run.metrics["linear_nmse_db"] - 3
