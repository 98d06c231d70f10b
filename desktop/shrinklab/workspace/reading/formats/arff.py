"""Weka's tables."""

from io import StringIO

import pandas as pd
from scipy.io import arff

from shrinklab.sdk import InputError
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.streams import read_text


def read(request: Request) -> Contents:
    try:
        records, about = arff.loadarff(StringIO(read_text(request, 30)[0]))
    except NotImplementedError:
        raise InputError(f"{request.name} has string attributes. Remove them, or save it as CSV.") from None
    nominal = {name: "category" for name in about.names() if about[name][0] == "nominal"}
    return Contents({"table": Variable.of(pd.DataFrame(records).astype(nominal))})
