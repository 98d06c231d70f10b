"""Writing a session's figures, numbers, arrays or report into a folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shrinklab.sdk import InputError
from shrinklab.workspace import figures
from shrinklab.workspace.applying import ARRAY_SUFFIXES, write_arrays
from shrinklab.workspace.files import free_path, write_errors
from shrinklab.workspace.runs import Run
from shrinklab.workspace.session import Item, Session


def export_session(session: Session, items: Sequence[Item], folder: Path, format: str) -> list[Path]:
    """New files for `items`, as they were last viewed. No existing file is touched."""
    if not items:
        raise InputError("The session has no runs to export.")
    with write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
    if format == "html":
        chosen = {item.id: item for item in items}
        labels = {item.id: session.label(item) for item in items}
        with free_path(folder, "report", format) as path:
            figures.write_report(
                Session(replace(session.contents, items=chosen, labels=labels), session.path), path
            )
        return [path]
    paths = []
    for item in items:
        label = session.label(item)
        prefix = f"run {label.number or item.id} {item.model}"
        if f".{format}" not in ARRAY_SUFFIXES:
            views = {key: figures.View.from_json(view) for key, view in label.views.items()}
            paths += figures.export_plots(item.plots, folder, format, prefix=prefix, views=views)
        elif isinstance(item, Run) and item.arrays:
            with free_path(folder, figures.file_stem(prefix), format) as path:
                write_arrays(item, path)
            paths.append(path)
    if not paths:
        raise InputError(f"The chosen runs hold nothing to export as {format}.")
    return paths
