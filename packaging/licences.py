"""Collecting the licences of everything that went into a bundle."""

import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_COMMON_TEXTS = Path("/usr/share/common-licenses")


def write_licences(sources: Iterable[str | None], folder: Path) -> None:
    """A folder for each Python package and Debian package that owns one of `sources`, and an index."""
    remaining = {Path(source).resolve() for source in sources if source and Path(source).is_file()}
    index = ["Python: PSF-2.0"]
    _copy([Path(sysconfig.get_path("stdlib"), "LICENSE.txt")], folder / "Python")
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        files = {Path(str(file.locate())).resolve() for file in package.files or ()}
        if files & remaining:
            remaining -= files
            about = package.metadata
            terms = about.get("License-Expression") or about.get("License") or "see its folder"
            index.append(f"{package.name} {package.version}: {terms.strip().splitlines()[0]}")
            texts = [file for file in files if _LICENCE_FILE.search(file.name) and ".py" not in file.suffix]
            _copy([*texts, *(file for file in files if file.name == "METADATA")], folder / package.name)
    if shutil.which("dpkg-query"):
        for name in _debian_owners(remaining):
            index.append(f"{name} (Debian): see its folder")
            _copy([Path("/usr/share/doc", name, "copyright")], folder / name)
        # Debian's copyright files, and Qt's wheels, name these texts without holding them.
        _copy(_COMMON_TEXTS.iterdir(), folder / "common")
    (folder / "INDEX.txt").write_text("\n".join(index) + "\n", "utf-8")


def _debian_owners(paths: Iterable[Path]) -> list[str]:
    # Debian lists a library under /lib or /usr/lib, which are one folder.
    patterns = [f"*{str(path).removeprefix('/usr')}" for path in paths if str(path).startswith("/usr/lib")]
    found = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
    return sorted({line.partition(":")[0] for line in found.splitlines()})


def _copy(files: Iterable[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, file in enumerate(sorted(file for file in files if file.is_file())):
        taken = (folder / file.name).exists()
        shutil.copyfile(file, folder / (f"{number}-{file.name}" if taken else file.name))
