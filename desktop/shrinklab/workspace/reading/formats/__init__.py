"""The built-in formats, one module each, and telling which one a file is in."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module

import numpy as np

from shrinklab.sdk import InputError, Reader
from shrinklab.workspace.reading.contents import Contents, Request, Variable
from shrinklab.workspace.reading.formats.streams import open_stream

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pgm", ".ppm", ".pbm")


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    """Its `read(request)` returns the Contents."""
    suffixes: tuple[str, ...]
    signature: bytes
    """A pattern for the start of the file. It decides, since endings such as .dat say nothing."""

    def read(self, request: Request) -> Contents:
        contents: Contents = import_module(f"{__name__}.{self.module}").read(request)
        return contents


_PICTURES = Format(
    "picture",
    "pictures",
    PICTURE_SUFFIXES,
    rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|BM.{4}\0\0|GIF8[79]a|RIFF.{4}WEBP|P[1-6]\s+(#.*|\d+\s+\d+\s)",
)
_TEXT = Format("delimited text", "text", (".csv", ".tsv", ".txt", ".tab", ".dat", ".data"), rb"")
FORMATS = (
    Format("NPY", "npy", (".npy",), rb"\x93NUMPY"),
    Format("NPZ", "npz", (".npz",), rb"PK\x03\x04.{26}[^\0]{1,200}?\.npy"),
    Format("XLSX", "xlsx", (".xlsx", ".xlsm"), rb"PK\x03\x04"),
    Format("MAT v7.3", "mat73", (), rb"MATLAB 7\.3"),
    Format("MAT", "mat", (".mat",), rb"MATLAB 5|.{124}(\0\x01IM|\x01\0MI)"),
    Format("HDF5", "hdf5", (".h5", ".hdf5", ".hdf", ".nxs"), rb"(.{512}|.{1024}|.{2048})?\x89HDF\r\n"),
    Format("Parquet", "parquet", (".parquet", ".pq"), rb"PAR1[\0-\x1f]"),
    Format("WAV", "wav", (".wav",), rb"(RIFF|RIFX|RF64).{4}WAVE"),
    Format("IDX", "idx", (".idx", "-ubyte"), rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x08]"),
    _PICTURES,
    Format("Matrix Market", "matrix_market", (".mtx",), rb"(\xef\xbb\xbf)?%%MatrixMarket"),
    Format("ARFF", "arff", (".arff",), rb"(?i)(\xef\xbb\xbf)?(\s|%[^\n]*\n)*@relation"),
    Format(
        "LIBSVM",
        "libsvm",
        (".libsvm", ".svm", ".svmlight"),
        rb"(\xef\xbb\xbf)?(\s|#[^\n]*\n)*+([-+.\de]+\s*\n)*+[-+.\de]+([ \t]+(qid|\d+):[-+.\deE]+)+"
        rb"[ \t]*([\r\n#]|[^\r\n]{0,30}\Z)",
    ),
)
_REFUSED = {
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook. Save it as XLSX or CSV",
    rb"\x80[\x02-\x05]": "a pickle, which could run code if opened. Save the data as NPY, Parquet or CSV",
    rb"RD[XAB]\d\n|X\n\0\0\0": "an R data file. Save the table with write.csv",
    rb'\s*(\{\s*"|\[\s*[\[{])': "JSON, which is not read. Save the table as CSV",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML, not a table. Its download may have failed",
    rb"version https://git-lfs": "only a Git LFS pointer. Fetch the data with git lfs pull",
    rb"%PDF": "a PDF document, not data",
}


def suffixes() -> list[str]:
    """The file endings to offer in a file dialog."""
    entries: list[Format | Reader] = [_TEXT, *FORMATS, *_plugin_readers()]
    known = [suffix for entry in entries for suffix in entry.suffixes]
    return [*known, ".gz", ".bz2", ".xz"]


def identify(request: Request) -> tuple[str, Callable[[Request], Contents]]:
    """The format's name and its reader."""
    if request.path.is_dir():
        return "folder of pictures", _PICTURES.read
    if not request.path.is_file():
        raise InputError(f"{request.name} is not an ordinary file. Save the data to a file first.")
    name = request.name.lower()
    for reader in _plugin_readers():
        if name.endswith(tuple(suffix.lower() for suffix in reader.suffixes)):
            return reader.name, partial(_plugin_contents, reader)
    with open_stream(request) as stream:
        head = stream.read(1 << 16)
    if not head:
        raise InputError(f"{request.name} is empty.")
    for entry in FORMATS:
        if re.match(entry.signature, head, re.DOTALL):
            return entry.name, entry.read
    for signature, what in _REFUSED.items():
        if re.match(signature, head):
            raise InputError(f"{request.name} is {what}.")
    plain = re.sub(r"\.(gz|bz2|xz)$", "", name)
    entry = next((entry for entry in FORMATS if plain.endswith(entry.suffixes)), _TEXT)
    return entry.name, entry.read


def _plugin_readers() -> list[Reader]:
    from shrinklab.workspace.plugins import registry

    return list(registry().readers)


def _plugin_contents(reader: Reader, request: Request) -> Contents:
    values = reader.read(request.path).items()
    return Contents({str(k): Variable.of(v if hasattr(v, "shape") else np.asarray(v)) for k, v in values})
