"""Where the application keeps its own files, and how any file is written safely."""

import hashlib
import itertools
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from shrinklab.sdk import InputError


def home() -> Path:
    """The folder of settings, verdicts on devices and recovery files; `SHRINKLAB_HOME` moves it."""
    return Path(os.environ.get("SHRINKLAB_HOME") or platformdirs.user_data_path("shrinklab", appauthor=False))


@contextmanager
def write_errors(path: Path) -> Iterator[None]:
    """Report a full disk, a read-only folder and the like as InputError."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise InputError(f"Could not write {path}: {cause}. Nothing there was changed.") from error


@contextmanager
def atomic_write(path: str | Path) -> Iterator[Path]:
    """Give a sibling path with the same suffix to write; it replaces `path` only if the block succeeds."""
    target = Path(path).resolve()
    draft = target.with_name(f"{_draft_prefix(target)}{secrets.token_hex(4)}{target.suffix}")
    with write_errors(Path(path)):
        try:
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()


def remove_drafts(path: Path) -> None:
    """Remove what killed writers of `path` left behind. The caller makes sure that none is alive."""
    for draft in path.parent.glob(f"{_draft_prefix(path)}*"):
        draft.unlink()


def _draft_prefix(path: Path) -> str:
    return f".partial-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]}-"


def require_new(path: Path) -> Path:
    if path.exists():
        raise InputError(f"{path} exists already. Choose another name, or remove it first.")
    return path


@contextmanager
def free_path(folder: Path, stem: str, suffix: str) -> Iterator[Path]:
    """Claim the first free name of stem.suffix, stem-2.suffix, ...; it is given up if the block fails."""
    with write_errors(folder):
        for number in itertools.count(1):
            path = folder / (f"{stem}.{suffix}" if number == 1 else f"{stem}-{number}.{suffix}")
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
    try:
        yield path
    except BaseException:
        path.unlink(missing_ok=True)
        raise
