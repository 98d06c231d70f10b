"""What both kinds of recovery show: the choice of lambda, the course of the solve, and its outcome."""

import time
from collections.abc import Callable, Generator, Iterator

import numpy as np
from numpy.typing import NDArray

from shrinklab import sdk
from shrinklab.models.ista.declarations import IstaParams
from shrinklab.solvers.selection import HELD_OUT, Choice
from shrinklab.solvers.settings import History, Settings, Solution, Status

# Seconds between two drawings of a solve under way.
_REDRAW = 0.25
CHOOSING_SHARE = 0.3


def choose(
    job: sdk.Job[IstaParams], work: Generator[float, None, Choice], unit: float = 1.0
) -> Generator[sdk.Update, None, float | None]:
    """Run the search for lambda, on data that were divided by `unit`. Returns None if the user stops it."""
    while not job.stop_requested():
        try:
            yield sdk.Progress(CHOOSING_SHARE * next(work), "Choosing lambda")
        except StopIteration as end:
            choice: Choice = end.value
            break
    else:
        return None
    lam = unit * choice.lam
    if not len(choice.lams):
        yield sdk.Note(f"lambda is {lam:.3g}: the measurements leave nothing to choose it by.")
        return lam
    yield sdk.Note(
        f"lambda = {lam:.3g} was chosen from the measurements alone, by halving it for as long as that "
        f"better predicted {HELD_OUT:.0%} of them that were held out. {choice.adjustment}".strip()
    )
    yield sdk.Chart(
        "lambda",
        "Choice of lambda",
        (sdk.Series("", unit * choice.lams, unit * np.sqrt(choice.errors), "line+points"),),
        sdk.Axis("Lambda", log=True),
        sdk.Axis("RMS error on held-out measurements", log=True),
        marks=(sdk.Mark("x", lam, "chosen"),),
        sets="lam",
        tab="Lambda",
        caption="Click to try another lambda.",
    )
    return lam


def follow(
    job: sdk.Job[IstaParams],
    work: Generator[Status, None, Solution],
    draw: Callable[[Status], Iterator[sdk.Update]],
) -> Generator[sdk.Update, None, Solution]:
    """Run a solve, with progress, live plots, and Stop."""
    begun = CHOOSING_SHARE if job.params.lam is None else 0
    due = time.monotonic() + _REDRAW / 2
    while True:
        try:
            status = next(work)
        except StopIteration as end:
            solution: Solution = end.value
            return solution
        if job.stop_requested():
            status.stop()
        yield sdk.Progress(begun + (1 - begun) * status.fraction, "Iterating")
        if (start := time.monotonic()) > due:
            yield from draw(status)
            # Drawing never takes more than a twentieth of the time.
            due = time.monotonic() + max(_REDRAW, 20 * (time.monotonic() - start))


def convergence(
    history: History, n: int, tol: float, error: tuple[str, NDArray[np.float64]] | None
) -> Iterator[sdk.Chart]:
    """`error` is the name of a figure in dB, and its value at each step."""
    caption = f"The first {history.signals:,} of {n:,} signals." if history.signals < n else ""
    # A logarithmic axis has no place for step 0.
    long = bool(history.steps[-1] > 400)
    curves = [
        (
            "objective",
            "Objective",
            sdk.Axis("Objective", log=bool(history.objective.all())),
            history.objective,
        ),
        ("gap", "Duality gap", sdk.Axis("Gap over ½|y|²", log=True), np.maximum(history.gap, 1e-16)),
    ]
    if error is not None:
        curves.append((error[0].lower(), error[0], sdk.Axis(f"{error[0]} (dB)"), error[1]))
    for key, title, axis, values in curves:
        yield sdk.Chart(
            key,
            title,
            (
                sdk.Series(
                    "", history.steps[long:], values[long:], "line" if len(values) > 20 else "line+points"
                ),
            ),
            sdk.Axis("Iteration", log=long),
            axis,
            marks=(sdk.Mark("y", tol, "tolerance"),) if key == "gap" and tol else (),
            tab="Convergence",
            caption=caption,
        )


def outcome(solution: Solution, settings: Settings, lam: float, unit: float = 1.0) -> Iterator[sdk.Update]:
    gap, steps = float(solution.gaps.max()), int(solution.steps.max())
    nonzeros = float(solution.nonzeros.mean())
    yield sdk.Metrics(
        {
            "lam": lam,
            "gap": gap,
            "converged": gap <= settings.tol,
            "iterations": steps,
            "objective": unit**2 * float(solution.objectives.sum()),
            "nonzeros": nonzeros,
        }
    )
    text = f"After {steps:,} steps the gap is {gap:.2g}"
    if settings.tol and (late := np.count_nonzero(~(solution.gaps <= settings.tol))):
        cure = "Use the method auto" if settings.method != "auto" else "Raise lambda"
        which = f" for {late:,} of {len(solution.gaps):,} signals" if len(solution.gaps) > 1 else ""
        text += f", above the tolerance of {settings.tol:g}{which}"
        yield sdk.Note(f"Not converged. {text}. {cure}, or allow more iterations or a larger tolerance.")
    yield sdk.Verdict(
        f"{text}, with {nonzeros:,.0f} non-zeros a signal. Add the true signals to score the recovery."
    )
