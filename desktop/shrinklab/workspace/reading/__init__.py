"""From files, arrays and examples to data sets. Each format's library is imported on first use."""

from shrinklab.workspace.reading.examples import EXAMPLES
from shrinklab.workspace.reading.inputs import load_inputs
from shrinklab.workspace.reading.inspection import inspect
from shrinklab.workspace.reading.loading import load
from shrinklab.workspace.reading.matching import load_like
from shrinklab.workspace.reading.options import ImportOptions, parse_options

__all__ = ["EXAMPLES", "ImportOptions", "inspect", "load", "load_inputs", "load_like", "parse_options"]
