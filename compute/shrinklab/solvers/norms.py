"""The spectral norm, which sets the step."""

from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinklab.solvers.blas import one_blas_thread

# Up to this size, all eigenvalues cost less than Lanczos's overhead.
_DIRECT = 200
# Multiply-adds below which BLAS threads cost more, by spinning while the device works, than they save.
_WORTH_THREADS = 2e9


def _largest_eigenvalue(gram: NDArray[Any]) -> float:
    """Of a symmetric positive semi-definite matrix."""
    if not gram.any():
        return 0.0
    if len(gram) <= _DIRECT:
        return float(np.linalg.eigvalsh(gram)[-1])
    from scipy.sparse.linalg import eigsh

    start = np.random.default_rng(0).standard_normal(len(gram))
    return float(eigsh(gram, 1, which="LA", v0=start, tol=1e-6, return_eigenvectors=False)[0])


def spectral_norm(matrix: NDArray[Any]) -> float:
    wide = np.asarray(matrix if matrix.shape[0] <= matrix.shape[1] else matrix.T, np.float64)
    with one_blas_thread() if len(wide) * wide.size < _WORTH_THREADS else nullcontext():
        return float(np.sqrt(_largest_eigenvalue(wide @ wide.T)))
