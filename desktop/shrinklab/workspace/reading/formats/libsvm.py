"""LIBSVM files: a label and `index:value` pairs on each line."""

from io import BytesIO

from sklearn.datasets import load_svmlight_file

from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.streams import read_text


def read(request: Request) -> Contents:
    features, labels = load_svmlight_file(BytesIO(read_text(request, 8)[0]))
    variables = {"features": Variable.of(features), "labels": Variable.of(labels)}
    return Contents(variables, "labels", main="features")
