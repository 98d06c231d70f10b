"""Weka's tables."""

from io import StringIO

import pandas as pd
from scipy.io import arff

from shrinklab.sdk import InputError
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.streams import read_text


def read(request: Request) -> Contents:
    try:
        records, about = arff.loadarff(StringIO(read_text(request, 30)[0].decode(), newline=None))
    except NotImplementedError:
        raise InputError(f"{request.name} has string attributes. Remove them, or save it as CSV.") from None
    nominal = {n: "category" for n in about.names() if about[n][0] == "nominal" and len(about[n][1]) > 2}
    return Contents({"table": Variable.of(pd.DataFrame(records).astype(nominal))})
