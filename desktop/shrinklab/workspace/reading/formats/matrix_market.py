"""Matrix Market files, sparse or dense."""

from io import BytesIO

from scipy import io

from shrinklab.sdk import require_memory
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.streams import read_text
from shrinklab.workspace.reading.wording import dimensions


def read(request: Request) -> Contents:
    data = read_text(request, 5)[0] + b"\n"
    rows, columns, entries, storage, *_ = io.mminfo(BytesIO(data))
    size = 8 * rows * columns if storage == "array" else 64 * entries
    require_memory(size, f"Reading {request.name} ({dimensions((rows, columns))})")
    return Contents({"matrix": Variable.of(io.mmread(BytesIO(data), spmatrix=False))})
