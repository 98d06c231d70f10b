"""Versions, the citation, the manual's place and diagnostics."""

import platform
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from shrinklab import resources
from shrinklab.workspace import devices
from shrinklab.workspace.plugins import registry

CITATION = "The Shrinklab contributors. Shrinklab: a workbench for sparse recovery and sparse classification."


@cache
def package_version(name: str = "shrinklab") -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "unknown"


def versions() -> dict[str, str]:
    """Of everything that can change a result."""
    packages = ("shrinklab", "numpy", "scipy", "pyopencl")
    return {**{name: package_version(name) for name in packages}, "python": platform.python_version()}


def manual_folder() -> Path:
    """Wheels carry the manual among the resources; a checkout has it in `docs`."""
    folder = Path(resources.__file__).parent
    return folder / "manual" if (folder / "manual").is_dir() else folder.parents[2] / "docs"


def diagnostics() -> str:
    """Text for a bug report. It holds no file name and nothing of the user's data."""
    more = ("PySide6-Essentials", "pyqtgraph", "h5py", "matplotlib", "pandas")
    known = versions() | {name: package_version(name) for name in more}
    lines = [platform.platform(), *(f"{name} {number}" for name, number in known.items())]
    for info, failure in devices.survey():
        lines.append(f"device {info.index}: {info.name}, {info.platform} {info.driver}: {failure or 'works'}")
    for plugin in registry().plugins:
        state = plugin.error or ("loaded" if plugin.enabled else "off")
        lines.append(f"plugin {plugin.name} ({plugin.package} {plugin.version}): {state}")
    return "\n".join(lines)
