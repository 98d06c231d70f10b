"""The spectral norm, which sets the step."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Up to this size, all eigenvalues cost less than Lanczos's overhead.
_DIRECT = 200


def largest_eigenvalue(gram: NDArray[Any]) -> float:
    """Of a symmetric positive semi-definite matrix."""
    if len(gram) <= _DIRECT or not gram.any():
        return float(np.linalg.eigvalsh(gram)[-1]) if gram.any() else 0.0
    from scipy.sparse.linalg import eigsh

    start = np.random.default_rng(0).standard_normal(len(gram))
    return float(eigsh(gram, 1, which="LA", v0=start, tol=1e-6, return_eigenvectors=False)[0])


def spectral_norm(matrix: NDArray[Any]) -> float:
    wide = np.asarray(matrix if matrix.shape[0] <= matrix.shape[1] else matrix.T, np.float64)
    return float(np.sqrt(largest_eigenvalue(wide @ wide.T)))
