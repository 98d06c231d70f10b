"""A picture, or a folder of them whose subfolders are classes. Each picture is one row."""

import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence

from shrinklab.sdk import InputError, require_memory
from shrinklab.workspace.reading.contents import MAX_DEPTH, Contents, Request, Variable
from shrinklab.workspace.reading.formats import PICTURE_SUFFIXES
from shrinklab.workspace.reading.options import ImportOptions
from shrinklab.workspace.reading.tables import Table
from shrinklab.workspace.reading.wording import counted, dimensions

# Pillow would otherwise also open formats such as EPS, for which it runs another program.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")


def read(request: Request) -> Contents:
    if request.path.is_dir():
        return _folder(request)
    with _opened(request.path) as image:
        count = image.n_frames if image.format == "TIFF" else 1  # type: ignore[attr-defined]
        frames = zip(range(count), ImageSequence.Iterator(image), strict=False)
        pictures = ((f"page {k + 1}", _pixels(frame, request.options)) for k, frame in frames)
        return Contents({"pictures": Variable.of(_stack(pictures, count, request))})


def _folder(request: Request) -> Contents:
    paths = list(_picture_files(request.path, request, 1))
    if not paths:
        raise InputError(f"The folder {request.name} holds no pictures.")

    def pictures() -> Iterator[tuple[str, NDArray[Any]]]:
        for path in paths:
            with _opened(path) as image:
                yield str(path.relative_to(request.path)), _pixels(image, request.options)

    variables = {"pictures": Variable.of(_stack(pictures(), len(paths), request))}
    classes = [path.parent.name if path.parent != request.path else "" for path in paths]
    if not any(classes):
        return Contents(variables)
    loose = classes.count("")
    notes = (f"{counted(loose, 'picture')} outside the subfolders got no label.",) if loose else ()
    return Contents(variables | {"labels": Variable.of(np.array(classes))}, "labels", notes, "pictures")


def _picture_files(folder: Path, request: Request, depth: int) -> Iterator[Path]:
    request.progress(0)
    if depth > MAX_DEPTH:
        raise InputError(f"The folders in {request.name} are nested more than {MAX_DEPTH} deep.")
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _picture_files(Path(entry), request, depth + 1)
        elif entry.is_file() and entry.name.lower().endswith(PICTURE_SUFFIXES):
            yield Path(entry)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            yield image
    except Image.DecompressionBombError as error:
        raise InputError(f"{path.name} is too large. {error}") from None
    except OSError as error:
        raise InputError(f"{path.name} could not be read as a picture ({error}).") from error


def _pixels(image: Image.Image, options: ImportOptions) -> NDArray[Any]:
    side = options.resize or 0
    pixels = image.width * image.height + side**2
    require_memory(12 * pixels, f"A picture of {dimensions(image.size[::-1])} pixels")
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16") and side:
        image = image.convert("I")
    if not image.mode.startswith(("I", "F")):
        image = image.convert("L" if options.grey or image.mode in ("1", "L", "LA") else "RGB")
    return np.asarray(ImageOps.fit(image, (side, side), Image.Resampling.LANCZOS) if side else image)


def _stack(pictures: Iterator[tuple[str, NDArray[Any]]], count: int, request: Request) -> Table:
    found: list[NDArray[Any]] = []
    for name, pixels in pictures:
        request.progress(len(found) / count)
        if pixels.ndim == 3 and (pixels == pixels[..., :1]).all():
            pixels = pixels[..., 0]
        if not found:
            first = name
            require_memory(2 * count * pixels.nbytes, f"Reading {counted(count, 'picture')}")
        elif pixels.shape[:2] != found[0].shape[:2]:
            raise InputError(
                f"In {request.name}, {name} is {dimensions(pixels.shape[:2])} pixels but {first} is "
                f"{dimensions(found[0].shape[:2])}. Set the import option resize to give them one size."
            )
        found.append(pixels)
    if any(pixels.ndim == 3 for pixels in found):
        found = [pixels if pixels.ndim == 3 else np.dstack([pixels] * 3) for pixels in found]
    shape = found[0].shape
    values = np.stack(found).reshape(count, math.prod(shape))
    return Table(values, shape if count == 1 else (count, *shape), item_shape=shape)
