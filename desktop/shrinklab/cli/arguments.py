"""What can be typed after `shrinklab`."""

import argparse
from pathlib import Path
from typing import Any

COMMANDS = {
    "run": "run a model",
    "sweep": "run a model over a grid of one or two parameters",
    "apply": "use a stored run on new rows",
    "export": "write a session's figures, numbers, arrays or report",
    "inspect": "show what a file holds",
    "models": "list the models, or describe one",
    "devices": "list and test the OpenCL devices",
    "check": "test a plugin's model against the SDK's rules",
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"shrinklab {version('shrinklab')}")
        parser.exit()


def window_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "shrinklab",
        usage="shrinklab [FILE ...]\n       shrinklab COMMAND ...",
        description="A workbench for sparse recovery and sparse classification.",
        epilog="commands (each has --help):\n" + "\n".join(f"  {k:<9}{v}" for k, v in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="a session or data files to open in the window"
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    return parser


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise argparse.ArgumentTypeError(f"'{text}' should have the form NAME=VALUE")
    return key.strip(), value


def _pairs(parser: argparse.ArgumentParser, flag: str, dest: str, form: str, text: str) -> None:
    parser.add_argument(flag, dest=dest, metavar=form, type=_pair, action="append", default=[], help=text)


def command_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("shrinklab")
    commands = parser.add_subparsers(dest="command", required=True)
    sub = {
        name: commands.add_parser(name, description=f"{text.capitalize()}.")
        for name, text in COMMANDS.items()
    }
    for each in (sub["run"], sub["sweep"]):
        each.add_argument("model", metavar="MODEL")
        _pairs(each, "--input", "inputs", "ROLE=SOURCE", "FILE or FILE::NAME; with none, the example runs")
        _pairs(each, "--import", "imports", "ROLE.KEY=VALUE", "an import option, such as signals.window=256")
        _pairs(each, "--set", "params", "KEY=VALUE", "a parameter; `shrinklab models MODEL` lists them")
        each.add_argument("--preset", metavar="N", help="start from a preset, by its number or title")
        each.add_argument("--session", metavar="OUT.h5", type=Path, help="add the result to this session")
    _pairs(sub["sweep"], "--vary", "vary", "KEY=V1,V2,...", "a parameter to vary; give one or two")
    sub["sweep"].add_argument("--repeats", metavar="N", type=int, help="repeat r uses the seed + r")
    sub["sweep"].add_argument("--keep-arrays", action="store_true", help="keep each point's arrays and plots")
    sub["sweep"].add_argument("--scheduler", metavar="ADDRESS", help="run on a Dask cluster that you trust")
    for each in (sub["apply"], sub["export"]):
        each.add_argument("session", metavar="SESSION.h5", type=Path)
        each.add_argument("--run", metavar="ID", help="a run's id or number, as `shrinklab inspect` lists")
    for each in (sub["apply"], sub["inspect"]):
        each.add_argument("source", metavar="SOURCE")
        _pairs(each, "--import", "imports", "KEY=VALUE", "an import option, such as transpose=true")
    sub["apply"].add_argument(
        "--to", metavar="FILE", type=Path, required=True, help="a .csv, .npy or .mat file"
    )
    sub["apply"].add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    sub["export"].add_argument("--to", metavar="FOLDER", type=Path, required=True)
    formats = ("pdf", "svg", "png", "csv", "tex", "npz", "mat", "html")
    sub["export"].add_argument(
        "--format", choices=formats, default="pdf", help="npz and mat write the arrays"
    )
    sub["models"].add_argument("model", metavar="MODEL", nargs="?")
    sub["check"].add_argument("model", metavar="MODEL")
    sub["devices"].add_argument("--benchmark", action="store_true", help="check and time each device")
    for each in (sub["run"], sub["sweep"], sub["apply"]):
        each.add_argument("--device", metavar="D", help="an index, cpu, gpu or part of a name")
    for each in (sub["run"], sub["sweep"], sub["inspect"]):
        each.add_argument("--json", action="store_true", help="print JSON")
    return parser
