"""A 1024 x 1024 picture against PyLops's FISTA on the same problem, and the memory that it takes.

python -m benchmarks.pictures
"""

import subprocess
import sys
from functools import partial

import numpy as np
import pylops
from scipy import fft, ndimage

from benchmarks.timing import race, report
from shrinklab import api
from shrinklab.opencl import Device, discover
from shrinklab.solvers.bases import Basis
from shrinklab.solvers.pictures.operators import Operator

SIDE = 1024
SHAPE = (SIDE, SIDE)
STEPS = 50

MEMORY = """
import resource, numpy as np
from shrinklab import api
picture = np.kron(api.load("example:camera").values.reshape(512, 512), np.ones((2, 2), np.uint8))
api.run("ista", {"signals": picture}, operator="missing-pixels")
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 // 10**6)
"""


def on_pictures(forward, adjoint):
    return pylops.FunctionOperator(
        lambda x: forward(x.reshape(SHAPE)).ravel(),
        lambda y: adjoint(y.reshape(SHAPE)).ravel(),
        SIDE**2,
        dtype="float32",
    )


def peer_operator(kind, kept):
    def blur(picture):
        return ndimage.gaussian_filter(picture, 2)

    if kind == "blur":
        return on_pictures(blur, blur)
    if kind == "cosines":
        return on_pictures(
            lambda x: kept * fft.dctn(x, norm="ortho", workers=-1),
            lambda y: fft.idctn(kept * y, norm="ortho", workers=-1),
        )
    return pylops.Diagonal(kept.ravel().astype(np.float32), dtype="float32")


def compare(picture, kind, keep, lam):
    kept = Operator(kind).sample(SHAPE, round(keep * SIDE**2), np.random.default_rng(0))
    operator, basis = peer_operator(kind, kept), Basis("wavelet", SHAPE)
    y = operator @ picture.ravel()
    inputs, results = {"measurements": np.where(kept, y.reshape(SHAPE), np.nan)}, {}
    weights = basis.penalty_weights(0.7).astype(np.float32)

    def peer():
        wavelets = pylops.signalprocessing.DWT2D(
            SHAPE, wavelet="sym4", level=len(basis.bands()) - 1, dtype="float32"
        )
        solver = pylops.optimization.cls_sparsity.FISTA(operator @ wavelets.H)
        codes = solver.setup(y, niter=STEPS, eps=2 * lam, alpha=1.0, tol=0)
        solver.thresh = lam * weights
        results["PyLops"] = wavelets.H @ solver.run(codes, STEPS)

    def ours():
        run = api.run(
            "ista", inputs, operator=kind, lam=lam, taper=0.7, method="fista", tol=0, iterations=STEPS
        )
        results["shrinklab"] = run.arrays["reconstruction"]

    seconds = race({"shrinklab": ours, "PyLops": peer}, rounds=2)
    psnr = {
        name: 10 * np.log10(255**2 / np.mean((each.ravel() - picture.ravel()) ** 2))
        for name, each in results.items()
    }
    scores = ", ".join(f"{name} {value:.2f} dB" for name, value in psnr.items())
    report(f"{STEPS} FISTA steps, {SIDE} x {SIDE}, {kind}", seconds, f"PSNR: {scores}")


def share_of_memory_rate(picture):
    """A step reads or writes 32/3 pictures in the wavelets, 3 in the residual and 9 in the update."""
    inputs = {"measurements": np.where(np.random.default_rng(0).random(SHAPE) < 0.5, picture, np.nan)}
    run = partial(api.run, "ista", inputs, operator="missing-pixels", lam=5, method="fista", tol=0)
    device = Device(discover()[0])
    buffers = [device.zeros(SIDE**2) for _ in range(8)]

    def copies():
        for index in range(64):
            buffers[index % 8].copy_from(buffers[(index + 4) % 8])
        device.finish()

    seconds = race(
        {"long": partial(run, iterations=150), "short": partial(run, iterations=50), "copies": copies}, 3
    )
    rate = 100 * (32 / 3 + 12) * picture.nbytes / (seconds["long"] - seconds["short"])
    copying = 128 * picture.nbytes / seconds["copies"]
    print(f"Picture kernels: {rate / 1e9:,.0f} GB/s, {rate / copying:.0%} of the driver's rate of copying")


def main():
    if sys.platform == "linux":
        peak = subprocess.run(
            [sys.executable, "-c", MEMORY], capture_output=True, text=True, check=True
        ).stdout
        print(f"Peak memory of a whole process that fills in a {SIDE} x {SIDE} picture: {peak.strip()} MB")
    picture = ndimage.zoom(api.load("example:camera").values.reshape(512, 512).astype(np.float32), 2)
    compare(picture, "missing-pixels", 0.5, 5.0)
    compare(picture, "blur", 1.0, 0.05)
    compare(picture, "cosines", 0.25, 1.0)
    share_of_memory_rate(picture)


if __name__ == "__main__":
    main()
