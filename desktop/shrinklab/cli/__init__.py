"""The command line. Each command imports what it needs when called, so that the window opens quickly."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from shrinklab.cli.arguments import COMMANDS, command_parser, window_parser

_NAMES = ", ".join(COMMANDS)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 2 bad input or no usable device, 1 a fault in the program, 130 interrupted."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in COMMANDS:
        return _open_window(window_parser().parse_args(words).files)
    options = command_parser().parse_args(words)

    from shrinklab.cli import commands
    from shrinklab.workspace.control import Failure

    try:
        return commands.HANDLERS[options.command](options) or 0
    except KeyboardInterrupt:
        print("shrinklab: interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        return 0
    except Exception as error:
        failure = Failure.of(error)
        print(f"{failure.details}shrinklab: {failure.message}", file=sys.stderr)
        return 1 if failure.details else 2


def _open_window(files: Sequence[str]) -> int:
    for name in files:
        if not Path(name.partition("::")[0]).exists() and not name.startswith("example:"):
            print(f"shrinklab: '{name}' is neither a file nor a command ({_NAMES}).", file=sys.stderr)
            return 2
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(os.environ.get(name) for name in screens):
        print(f"shrinklab: there is no display for the window. These need none: {_NAMES}.", file=sys.stderr)
        return 2
    from shrinklab.ui.app import main as window

    return window(files)
