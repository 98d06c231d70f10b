"""Weka's tables."""

import re
from io import StringIO

import pandas as pd
from scipy.io import arff

from shrinklab.sdk import InputError
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.streams import read_text


def read(request: Request) -> Contents:
    text = read_text(request, 30)[0].decode()
    try:
        if re.search(r"^[ \t]*\{", text, re.MULTILINE):
            raise NotImplementedError
        records, about = arff.loadarff(StringIO(text, newline=None))
    except (NotImplementedError, UnicodeEncodeError):
        raise InputError(
            f"{request.name} has string attributes, sparse rows or labels beyond ASCII, which are not read "
            "from ARFF. Save it as CSV or LIBSVM."
        ) from None
    nominal = {n: "category" for n in about.names() if about[n][0] == "nominal" and len(about[n][1]) > 2}
    return Contents({"table": Variable.of(pd.DataFrame(records).astype(nominal))})
