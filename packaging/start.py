"""Set up Shrinklab in `.venv` and start it. Needs only Python's standard library.

python packaging/start.py [ARGUMENTS]   as `shrinklab [ARGUMENTS]`: with none, open the window
python packaging/start.py test [...]    run the tests; further arguments go to pytest
python packaging/start.py lint          run ruff, mypy and import-linter
python packaging/start.py bundle        build dist/shrinklab, which needs no Python
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")

# What Qt's wheels link against, and gcc, whose linker and libraries PoCL needs to build each kernel.
DEBIAN_PACKAGES = [
    "fonts-dejavu-core", "gcc", "libc6-dev", "libdbus-1-3", "libegl1", "libfontconfig1", "libgl1",
    "libglib2.0-0", "libx11-xcb1", "libxcb-cursor0", "libxcb-icccm4", "libxcb-image0", "libxcb-keysyms1",
    "libxcb-randr0", "libxcb-render-util0", "libxcb-shape0", "libxcb-xkb1", "libxkbcommon-x11-0",
    "libxkbcommon0",
]  # fmt: skip


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def succeeds(*command: str) -> bool:
    """Standard output is left to the application, so that `--json` can be piped on the first call too."""
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    return subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, env=environment) == 0


def missing_debian_packages() -> list[str]:
    wanted = list(DEBIAN_PACKAGES)
    if platform.machine() != "x86_64":
        wanted.append("pocl-opencl-icd")  # PoCL has a wheel for x86-64 only.
    if sys.base_prefix == "/usr":
        wanted.append("python3-venv")
    # A package may be there under a newer name that provides the old one, as libglib2.0-0t64 does.
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Abbrev} ${Package} ${Provides}\n"]
    lines = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    present = {word for line in lines if line[1:2] == "i" for word in line.replace(",", " ").split()}
    return [name for name in wanted if name not in present]


def install_system_libraries() -> None:
    if not (shutil.which("apt-get") and shutil.which("dpkg-query")):
        return
    missing = missing_debian_packages()
    if not missing:
        return
    install = ["apt-get", "install", "-y", "--no-install-recommends", *missing]
    as_root = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if not as_root or (shutil.which("sudo") and succeeds(*as_root, "true")):
        say(f"Installing system libraries: {' '.join(missing)}")
        succeeds(*as_root, "apt-get", "update", "-qq")
        if succeeds(*as_root, *install):
            return
    command = f"sudo apt-get update && sudo {' '.join(install)}"
    say(f"System libraries are missing. Install them with:\n\n    {command}\n")


def install_environment(extra: str) -> None:
    """Runs pip again only when pyproject.toml has changed, or the checkout has moved."""
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    stamps = [ENVIRONMENT / f"installed-{name}" for name in {extra, "app"}]
    if all(stamp.exists() and stamp.read_text() == state for stamp in stamps):
        return
    say(f"Installing Shrinklab into {ENVIRONMENT}. The first time takes a few minutes.")
    if not shutil.which("pip", path=PROGRAMS) and not succeeds(
        sys.executable, "-m", "venv", str(ENVIRONMENT)
    ):
        sys.exit("Python could not make a virtual environment; its message is above.")
    target = str(ROOT) if extra == "app" else f"{ROOT}[{extra}]"
    if not succeeds(PYTHON, "-m", "pip", "install", "--quiet", "--editable", target):
        sys.exit("pip could not install Shrinklab; its message is above.")
    for stamp in stamps:
        stamp.write_text(state)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Shrinklab needs Python 3.11 or newer, and this is {platform.python_version()}.")
    task, rest = (arguments[0] if arguments else ""), arguments[1:]
    tasks = {
        "test": [[PYTHON, "-m", "pytest", *rest]],
        "lint": [
            [PYTHON, "-m", "ruff", "check", "."],
            [PYTHON, "-m", "ruff", "format", "--check", "."],
            [PYTHON, "-m", "mypy"],
            [str(PROGRAMS / "lint-imports")],
        ],
        "bundle": [[PYTHON, "-m", "PyInstaller", "--noconfirm", "packaging/shrinklab.spec", *rest]],
    }
    install_system_libraries()
    install_environment(task if task in tasks else "app")
    if task in tasks:
        return max(abs(subprocess.call(command, cwd=ROOT)) for command in tasks[task])
    command = [PYTHON, "-P", "-m", "shrinklab.cli", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
