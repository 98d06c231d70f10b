"""Sound recordings: one column a channel, in the file's own units."""

import warnings

from scipy.io import wavfile

from shrinklab.sdk import require_memory
from shrinklab.workspace.reading.contents import Contents, Request, Variable


def read(request: Request) -> Contents:
    require_memory(2.5 * request.path.stat().st_size, f"Reading {request.name}")
    with warnings.catch_warnings(action="ignore"):
        warnings.filterwarnings("error", "Reached EOF")
        rate, samples = wavfile.read(request.path)
    return Contents({"samples": Variable.of(samples)}, notes=(f"The sampling rate is {rate:,} Hz.",))
