"""The LASSO's fixed point for one shared factor covariance, at all sizes and lams at once.

Dividing by c = n / (1 + k) leaves a problem with two parameters, a noise level s and a threshold t:

    min 1/2 w'(S + sum pi_l mu_l mu_l')w - (sum pi_l y_l mu_l + s xi)'w + t |w|_1,    xi ~ N(0, S).

If its solutions have the mean squared residual R and select d features, it is the fixed point for
n = R / s^2 and lam = t (n - d). So nothing is iterated: a grid of (s, t) is solved, and read backwards.
"""

from dataclasses import dataclass

import numpy as np

from shrinklab.opencl import Device, Pacer
from shrinklab.solvers.settings import complete
from shrinklab.theory.mixtures import FactorMixture
from shrinklab.theory.predictions import Prediction, Weights
from shrinklab.theory.scores import Scores, coding
from shrinklab.theory.steps import Array, Steps, part

# t / s, falling. The error turns where the threshold is one to three times the noise.
_RATIOS = np.array(
    [*np.geomspace(3000, 100, 4), 60, 40, 28, 20, 14, 10, 7.5, 5.8, 4.6, 3.8, 3.2, 2.75, 2.4, 2.1, 1.8, 1.5,
     1.2, 0.9, 0.65, 0.4, 0.2, 0.08, 0.01]
)  # fmt: skip
_LEVEL_STEP = 1.4
_ACCURACY = 0.01


def factor_room(k: int) -> int:
    """How many factors fit beside k class means in the kernel's vectors."""
    return 16 * -(-(k + 22) // 16) - k


@dataclass(frozen=True, eq=False)
class LassoSurface:
    """A theory. With more than two classes it gives each score's variance, but not their correlations."""

    device: Device
    mixture: FactorMixture
    intercept: bool
    seed: int

    def __call__(self, shares: Array, sizes: Array, lams: Array) -> Steps[Prediction]:
        figures = yield from self._survey(shares, sizes, lams)
        k, variance = len(shares), figures[..., None, -4, :]
        covariance = np.repeat(variance[..., None] * np.eye(variance.shape[-1]), k, axis=2)
        scores = Scores(figures[..., :k, :], covariance)
        return Prediction(scores, np.ones(figures.shape[:2], bool), figures[..., -3, :].sum(axis=-1))

    def weights(self, shares: Array, size: float, lam: float) -> Steps[Weights]:
        figures = yield from part(self._survey(shares, np.array([size]), np.array([lam])), 0, 2)
        levels, ratios = figures[0, 0, -2:]
        found = []
        for score, (level, ratio) in enumerate(zip(levels, ratios, strict=True)):
            with self.device.scope():
                problems = _Problems(self, shares)
                problems.prepare(np.full((len(levels), 1), level), 128)
                for step in [*problems.ratios[ratio < problems.ratios][-12::3], ratio]:
                    yield from part(
                        problems.solve(np.array([score]), step), len(levels) + score, 2 * len(levels)
                    )
                drawn = problems.weights(score)
            found.append((drawn.mean(axis=0), drawn.std(axis=0), (drawn != 0).mean(axis=0)))
        return Weights(*np.swapaxes(found, 0, 1))

    def _survey(self, shares: Array, sizes: Array, lams: Array) -> Steps[Array]:
        """sizes x lams x figures x T; the figures are the k means, the variance, d, s and t / s."""
        with self.device.scope():
            problems = _Problems(self, shares)
            lowest, highest = np.sqrt(problems.least_residuals() / sizes.max()), np.sqrt(4 / sizes.min())
            count = int(np.log(highest / lowest.min()) / np.log(_LEVEL_STEP)) + 2
            levels = np.geomspace(highest, lowest, count).T
            problems.prepare(
                levels,
                2 ** int(np.clip(np.log2(20_000 / problems.p / len(levels)), 3, 6 - (len(levels) > 2))),
            )
            grid = np.full((len(problems.ratios), levels.size, len(shares) + 6), np.nan)
            going = np.arange(levels.size)
            for column, ratio in enumerate(problems.ratios):
                means, variance, selected, residual = yield from part(
                    problems.solve(going, ratio), column, len(problems.ratios)
                )
                level = levels.ravel()[going]
                size = residual / level**2
                figures = (
                    variance,
                    selected,
                    level,
                    np.full(len(going), ratio),
                    size,
                    ratio * level * (size - selected),
                )
                grid[column, going] = np.column_stack([means, *figures])
                # Past d = n, lam is negative. A little of that is kept, to interpolate towards lam = 0.
                going = going[(selected < 1.3 * size) | (ratio > 8)]
                if not len(going):
                    break
        by_score = grid.reshape(len(problems.ratios), *levels.shape, -1).swapaxes(0, 1)
        return np.stack([_read_backwards(each, sizes, lams / problems.unit) for each in by_score], axis=-1)


def warm_up(device: Device) -> None:
    mixture = FactorMixture(np.array([[-1.0], [1.0]]), np.ones(1), np.zeros((1, 1)))
    complete(LassoSurface(device, mixture, True, 0)(np.full(2, 0.5), np.array([10.0]), np.ones(1)))


def _read_backwards(grid: Array, sizes: Array, lams: Array) -> Array:
    """From ratios x levels x (figures, n, lam), the figures at sizes x lams."""
    grid = grid.copy()
    # As lam / n, lam is about as smooth as the other figures.
    grid[..., -1] /= grid[..., -2]
    wanted, at_sizes = np.log(sizes), np.full((len(grid), len(sizes), grid.shape[-1]), np.nan)
    for column, cells in zip(at_sizes, grid, strict=True):
        cells = cells[~np.isnan(cells[:, -1])]
        if len(cells) > 1:
            logs = np.maximum.accumulate(np.log(cells[:, -2]))
            inside = wanted > logs[0] - 1e-9
            column[inside] = _interpolate(wanted[inside], logs, cells)
    result = []
    for size, cells in zip(sizes, at_sizes.swapaxes(0, 1), strict=True):
        cells = cells[~np.isnan(cells[:, -1])]
        falling = np.minimum.accumulate(cells[:, -1] * size)
        result.append(_interpolate(lams, falling[::-1], cells[::-1, :-2]))
    return np.array(result)


def _interpolate(wanted: Array, known: Array, rows: Array) -> Array:
    return np.column_stack([np.interp(wanted, known, column) for column in rows.T])


class _Problems:
    """Draws of the problems for each score and noise level, on features scaled to unit variance."""

    def __init__(self, surface: LassoSurface, shares: Array) -> None:
        mixture, k = surface.mixture, len(shares)
        self._device, self._shares, self._seed = surface.device, shares, surface.seed
        self.p, self._rank = mixture.factors.shape
        self._centre = surface.intercept * shares @ coding(k)
        self._targets = coding(k) - self._centre
        self._units = np.sqrt(mixture.specific + (mixture.factors**2).sum(axis=1))
        # Thresholds are in the typical feature's unit, and continue as far as the others' units reach.
        self.unit = np.median(self._units)
        self._penalties = (self.unit / self._units).clip(1e-12, 1e12)
        above, below = (
            3.0 ** np.arange(1, np.log(each.max()) / np.log(3))
            for each in (1 / self._penalties, self._penalties)
        )
        self.ratios = np.concatenate([_RATIOS[0] * above[::-1], _RATIOS, _RATIOS[-1] / below])
        means = (mixture.means - surface.intercept * shares @ mixture.means) / self._units
        self._specific = mixture.specific / self._units**2
        self._loadings = np.zeros((self.p, 16 * -(-max(self._rank + k, 32) // 16)))
        self._loadings[:, : self._rank] = mixture.factors / self._units[:, None]
        self._loadings[:, -k:] = means.T * np.sqrt(shares)
        self._signals = (self._targets.T * shares) @ means

    def least_residuals(self) -> Array:
        """Each score's R with unlimited rows, by Woodbury's identity."""
        width, k = self._loadings.shape[1], len(self._shares)
        inner = np.eye(width) + (self._loadings.T / self._specific) @ self._loadings
        weighted = self._targets * np.sqrt(self._shares)[:, None]
        return np.asarray((weighted * (np.linalg.inv(inner)[-k:, -k:] @ weighted)).sum(axis=0).clip(1e-6))

    def prepare(self, levels: Array, draws: int) -> None:
        """`levels` is T x levels."""
        device, rng, width = self._device, np.random.default_rng(self._seed), self._loadings.shape[1]
        half = rng.standard_normal((draws // 2, self.p)) * np.sqrt(self._specific)
        half += rng.standard_normal((draws // 2, self._rank)) @ self._loadings[:, : self._rank].T
        curvature = self._specific + (self._loadings**2).sum(axis=1)
        columns = np.column_stack([self._specific, 1 / curvature, self._penalties, curvature])
        self._kernel = device.program(__package__, "lasso_surface.cl", BLOCKS=width // 16)["descend"]
        self._levels, self._draws, self._per_signal = device.upload(levels), draws, levels.shape[1]
        self._shared = [
            device.upload(each) for each in (self._loadings, columns, self._signals, [half, -half])
        ]
        self._weights = device.zeros((levels.size, draws, self.p))
        self._active = device.empty(self._weights.shape, np.int32)
        self._summaries = device.empty((levels.size, draws, width + 2))
        self._chosen = device.empty(levels.size, np.int32)
        self._pacer = Pacer(max(1, 50_000 // (draws * self.p) * 4), 0.05)

    def solve(self, problems: Array, ratio: float) -> Steps[tuple[Array, Array, Array, Array]]:
        """The score means (problems x k), and the score variance, d and R of each problem."""
        done = 0
        while done < len(problems):
            with self._pacer.stretch(len(problems) - done) as count:
                self._chosen.write(problems[done : done + count])
                items = 8 if self._device.layout == "gpu" else 1
                self._kernel(
                    count * self._draws // items, items, self._chosen, self._levels, self._per_signal,
                    self._draws, self.p, ratio, _ACCURACY, *self._shared, self._weights, self._active,
                    self._summaries,
                )  # fmt: skip
                self._device.finish()
            done += count
            yield done / len(problems)
        summaries, score = self._summaries.read()[problems].astype(np.float64), problems // self._per_signal
        means = summaries[..., -2 - len(self._shares) : -2].mean(axis=1) / np.sqrt(self._shares)
        variance = ((summaries[..., : self._rank] ** 2).sum(axis=2) + summaries[..., -2]).mean(axis=1)
        residual = (self._targets.T[score] - means) ** 2 @ self._shares + variance
        return means + self._centre[score, None], variance, summaries[..., -1].mean(axis=1), residual + 1e-30

    def weights(self, problem: int) -> Array:
        """draws x p."""
        drawn = np.empty((self._draws, self.p), np.float32)
        return np.asarray(self._weights.read(drawn, problem * drawn.size) / self._units)
