"""The units in which a network is trained, so that the data's own scale does not matter."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shrinklab.solvers.norms import spectral_norm
from shrinklab.unfolded.linear import inverse_root, linear_decoder, predict
from shrinklab.unfolded.network import Array, Examples, Network


@dataclass(frozen=True, eq=False)
class Frame:
    """The layers see `measurements @ whitening`, and learn what `linear` leaves, divided by `scale`."""

    whitening: Array
    scale: float
    size: float
    """The root mean square of the signals."""
    linear: Array | None = None

    def examples(self, data: Examples) -> Examples:
        y, x = data.measurements, data.targets
        rest = x if self.linear is None else x - predict(self.linear, y)
        targets = np.multiply(rest, 1 / self.scale, out=np.empty(x.shape, np.float32))
        return Examples((y @ self.whitening).astype(np.float32), targets)

    def outside(self, network: Network) -> Network:
        """The network from the caller's measurements to the caller's signals."""
        return replace(
            network, decoder=self.scale * network.decoder, whitening=self.whitening, linear=self.linear
        )


def root_mean_square(values: Array) -> float:
    flat = values.reshape(len(values), -1)
    return float(np.sqrt(np.einsum("ij,ij->", flat, flat, dtype=float) / flat.size))


class Task:
    """Training examples in the caller's units, with the statistics that networks start from."""

    def __init__(self, data: Examples, matrix: Array | None, shape: tuple[int, ...]) -> None:
        self.data = data
        self.shape = shape
        """Of one signal."""
        self.has_matrix = matrix is not None
        self._matrix = matrix
        self.linear = linear_decoder(data.measurements, data.targets, matrix)
        self.sample = data.spread(max(5000, 8 * data.targets.shape[1]))
        """A few thousand of the examples."""
        self.size = root_mean_square(data.targets)

    @cached_property
    def matrix(self) -> Array:
        """The measurement matrix, or its least-squares estimate."""
        if self._matrix is not None:
            return self._matrix
        return linear_decoder(self.data.targets, self.data.measurements)[:-1].T

    @cached_property
    def matrix_norm(self) -> float:
        return spectral_norm(self.matrix) or 1.0

    @cached_property
    def noise(self) -> float:
        return root_mean_square(self.sample.measurements - self.sample.targets @ self.matrix.T)

    @cached_property
    def plain(self) -> Frame:
        """Only a change of units: the matrix gets norm 1, and the signals entries of size 1."""
        return Frame(np.eye(len(self.matrix)) / (self.matrix_norm * self.size), self.size, self.size)

    @cached_property
    def orthonormal(self) -> Frame:
        """The matrix's rows are made orthonormal, as far as the noise allows."""
        gram = self.size**2 * self.matrix @ self.matrix.T + self.noise**2 * np.eye(len(self.matrix))
        return Frame(inverse_root(gram), self.size, self.size)

    @cached_property
    def corrective(self) -> Frame:
        """The same, with the layers correcting the linear decoder."""
        rest = root_mean_square(self.sample.targets - predict(self.linear, self.sample.measurements))
        return Frame(self.orthonormal.whitening, max(rest, 1e-5 * self.size), self.size, self.linear)

    @cached_property
    def white(self) -> Frame:
        """The layers correct the linear decoder, from measurements that are uncorrelated and of size 1."""
        y = np.asarray(self.data.measurements, float)
        return replace(self.corrective, whitening=inverse_root(y.T @ y / len(y), 1e-9))

    def maps(self, frame: Frame, atoms: Array) -> tuple[Array, Array]:
        """The block and the decoder of atoms (..., p) that are in the caller's units."""
        measured = atoms @ self.matrix.T
        rest = atoms if frame.linear is None else atoms - measured @ frame.linear[:-1]
        return measured @ frame.whitening, rest / frame.scale
