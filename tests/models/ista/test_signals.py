import numpy as np
import pytest
from scipy.io import loadmat

from shrinklab import api, sdk
from shrinklab.models.ista import MODEL
from shrinklab.models.ista.declarations import IstaParams
from shrinklab.models.ista.presets import donoho_tanner
from tests.solvers.references import sparse_problem, violation


@pytest.fixture(scope="module")
def alista(data):
    return {
        "matrix": loadmat(data / "alista/D.mat")["D"],
        "signals": np.load(data / "alista/xtest_n500_p10.npy").T,
    }


@pytest.mark.parametrize(
    ("method", "lam", "nmse_db"),
    [("ista", 0.1, -5.27), ("fista", 0.1, -10.08), ("ista", 0.2, -6.19), ("fista", 0.2, -10.88)],
)
def test_sixteen_steps_on_the_alista_data(alista, method, lam, nmse_db):
    run = api.run("ista", alista, lam=lam, method=method, tol=0, iterations=16)
    assert run.metrics["nmse_db"] == pytest.approx(nmse_db, abs=0.02)


def test_the_exact_solution_on_the_alista_data(alista):
    assert api.run("ista", alista, lam=0.1).metrics["nmse_db"] == pytest.approx(-16.80, abs=0.02)


@pytest.mark.parametrize("centred", [True, False])
@pytest.mark.parametrize("share", [1e-2, 1e-4])
def test_defaults_solve_the_gasoline_spectra_exactly(data, centred, share):
    table = np.loadtxt(
        data / "signals/gasoline.csv", delimiter=",", skiprows=1, usecols=range(1, 403), quotechar='"'
    )
    table -= centred * table.mean(axis=0)
    y, matrix = table[:, 0], table[:, 1:]
    lam = share * np.abs(y @ matrix).max()
    x = api.run("ista", {"matrix": matrix, "measurements": y}, lam=lam).arrays["reconstruction"][0]
    columns, exact = matrix[:, x != 0], np.zeros_like(x)
    exact[x != 0] = np.linalg.solve(columns.T @ columns, y @ columns - lam * np.sign(x[x != 0]))
    assert violation(matrix, y[None], exact[None], lam) < 1e-10
    assert np.linalg.norm(x - exact) < 1e-4 * np.linalg.norm(exact)


def test_an_ecg_is_judged_without_its_offset_and_its_coarse_band_is_free(data):
    windows = np.load(data / "signals/ecg.dat")["ecg"][: 24 * 256].reshape(24, 256)
    free = api.run("ista", {"signals": windows}, m=96)
    penalised = api.run(
        "ista", {"signals": windows, "penalty_weights": np.ones(256)}, m=96, lam=free.metrics["lam"]
    )
    assert free.metrics["prdn"] < 0.16 and penalised.metrics["prdn"] > 2 * free.metrics["prdn"]
    useless = api.run("ista", {"signals": windows}, m=96, basis="dct", lam=1e9)
    assert useless.metrics["nmse_db"] < -18 and useless.verdict.startswith("No useful recovery")


def test_the_example_recovers_its_signals_and_shows_its_course():
    run = api.run("ista", **MODEL.example.params)
    assert run.metrics["nmse_db"] < -35 and run.metrics["converged"]
    plots = {plot.id: plot for plot in run.plots}
    assert {"lambda", "objective", "gap", "nmse", "signal-1"} <= plots.keys()
    assert plots["nmse"].series[0].y[-1] == pytest.approx(run.metrics["nmse_db"], abs=0.01)


@pytest.mark.parametrize(("n", "snr_db"), [(1, 20), (20, 10), (20, 40)])
def test_the_chosen_lam_is_nearly_the_best(n, snr_db):
    chosen = api.run("ista", n=n, snr_db=snr_db).metrics
    others = [api.run("ista", n=n, snr_db=snr_db, lam=chosen["lam"] * 2.0**k).metrics for k in (-3, -1, 1, 3)]
    assert chosen["nmse_db"] < min(each["nmse_db"] for each in others) + 1.5


def test_lam_is_chosen_without_the_true_signals():
    matrix, y, codes = sparse_problem(0, 40, 60, 5)
    inputs = {"matrix": matrix, "measurements": y}
    runs = [api.run("ista", inputs | {"signals": truth}) for truth in (None, codes, -codes[::-1])]
    assert len({run.metrics["lam"] for run in runs}) == 1
    assert any("held out" in note for note in runs[0].notes)


@pytest.mark.parametrize("kind", ["orthogonal", "dct", "overcomplete"])
def test_a_drawn_problem_is_solved_in_its_own_dictionary(kind):
    assert api.run("ista", n=5, sparse_in=kind, lam=1e-5).metrics["success_rate"] == 1


def test_two_dimensional_cosines_recover_what_one_dimension_cannot():
    wave = np.cos(np.pi * (np.arange(12) + 0.5) * 5 / 12)
    inputs = {"signals": np.outer(wave, wave).ravel() + 3}
    assert api.run("ista", inputs, basis="dct", width=12, m=16, lam=1e-5).metrics["recovery_snr_db"] > 50
    assert api.run("ista", inputs, basis="dct", m=16, lam=1e-5).metrics["recovery_snr_db"] < 20


def test_a_dictionary_from_another_run_is_the_basis(native_device):
    rng = np.random.default_rng(0)
    atoms = np.linalg.qr(rng.standard_normal((30, 30)))[0]
    signals = sdk.Dataset("signals", atoms.T[:4] + atoms.T[4:8])
    learned = {"dictionary": sdk.Result("dictionary-lista", {}, {}, {"dictionary": atoms}, {})}
    job = sdk.Job(IstaParams(lam=1e-5), {"signals": signals}, learned, lambda: native_device)
    (result,) = (update for update in MODEL.compute(job) if isinstance(update, sdk.Checkpoint))
    np.testing.assert_allclose(result.arrays["reconstruction"], signals.values, atol=1e-3)


def test_a_refit_removes_the_shrinkage():
    shrunk, refitted = (api.run("ista", n=5, sparsity=3, lam=0.002, refit=refit) for refit in (False, True))
    assert refitted.metrics["nmse_db"] < -100 < shrunk.metrics["nmse_db"]


def test_warm_starts_take_a_run_or_signals():
    cold = api.run("ista", n=5, lam=0.001)
    for inputs in ({"warm_start": cold}, {"start": cold.arrays["reconstruction"]}):
        assert api.run("ista", inputs, n=5, lam=0.001).metrics["iterations"] < cold.metrics["iterations"] / 4


def test_windows_are_stitched_back_in_their_own_units():
    recording = 500 + 20 * np.sin(np.arange(1000) / 15)
    cut = sdk.Cut((1, 1000), (128,), (100,))
    run = api.run("ista", {"signals": sdk.Dataset("recording", cut.pieces(recording), cut=cut)})
    assert np.abs(run.arrays["stitched"][0] - recording).max() < 1
    assert [len(plot.series[0].x) for plot in run.plots if plot.tab == "Signals"] == [1000]


def test_stop_keeps_the_iterate_and_says_that_it_did_not_converge(native_device):
    job = sdk.Job(
        IstaParams(lam=1e-6, method="ista", tol=1e-14, iterations=10**7),
        {},
        {},
        lambda: native_device,
        lambda: True,
    )
    updates = list(MODEL.compute(job))
    metrics = next(update.values for update in updates if isinstance(update, sdk.Metrics))
    assert 0 < metrics["iterations"] < 10**7 and not metrics["converged"]
    assert any(isinstance(update, sdk.Checkpoint) for update in updates)


def test_recovery_fails_above_the_donoho_tanner_curve():
    curve, (quick,) = donoho_tanner(100), (each for each in MODEL.presets if "quick" in each.title)
    assert np.interp(50, curve.x, curve.y) == pytest.approx(0.3857 * 50, abs=0.05)
    rates = [api.run("ista", **quick.params, m=50, sparsity=k).metrics["success_rate"] for k in (12, 19, 28)]
    assert rates[0] >= 0.95 and 0.2 < rates[1] < 0.8 and rates[2] <= 0.05


@pytest.mark.parametrize(
    ("inputs", "params", "message"),
    [
        ({"measurements": np.array([1, np.nan])}, {}, "missing values"),
        ({"penalty_weights": np.ones(3)}, {}, "3 weights, but there are 2"),
        ({"penalty_weights": np.array([1, -1])}, {}, "negative"),
        ({"start": np.ones((3, 2))}, {}, "The start is 3 x 2"),
        ({"matrix": np.zeros((2, 2))}, {}, "only zeros"),
        ({"measurements": np.array([1e200, 1])}, {"lam": 1}, "Rescale"),
        ({}, {"step": 2.5, "method": "ista"}, "must be below 2"),
        ({}, {"width": 3}, "3 pixels wide"),
        ({}, {"operator": "blur"}, "cannot be combined"),
    ],
)
def test_bad_input_is_named(inputs, params, message):
    with pytest.raises(api.InputError, match=message):
        api.run("ista", {"matrix": np.eye(2), "measurements": np.ones(2)} | inputs, **params)
