"""One point of a sweep, wherever it runs."""

from dataclasses import replace

from shrinklab.workspace.control import Cancelled, Control, Failure
from shrinklab.workspace.parameters import parse_params
from shrinklab.workspace.plugins import registry
from shrinklab.workspace.requests import Request
from shrinklab.workspace.running import execute
from shrinklab.workspace.runs import Run
from shrinklab.workspace.sweeps import Sweep

Finished = tuple[int, Run | str]


def run_point(sweep: Sweep, index: int, device: str | None, control: Control | None = None) -> Finished:
    """The point's run, without its inputs so that it is cheap to send, or the cause of its failure."""
    try:
        model = registry().model(sweep.model)
        params = parse_params(model, sweep.params_at(index))
        run = execute(Request(model, params, sweep.inputs, sweep.input_runs, device), control)
    except Cancelled:
        raise
    except (Exception, SystemExit) as error:
        return index, Failure.of(error).message
    run = replace(run, inputs={}, runs={})
    return index, run if sweep.keep_arrays else replace(run, arrays={}, state={}, plots=())
