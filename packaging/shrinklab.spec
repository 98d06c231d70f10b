# PyInstaller's recipe for dist/shrinklab. Build it with `python packaging/start.py bundle`.
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parent
PORTIONS = [ROOT / name for name in ("compute", "plugins", "desktop", "resources")]
sys.path.insert(0, str(HERE))
from licences import write_licences

# Plugins are found through entry points, and much is imported late, so every module is named here.
modules, data = [], [(ROOT / "docs", "shrinklab/resources/manual")]
for portion in PORTIONS:
    for path in (portion / "shrinklab").rglob("*.*"):
        inside = path.relative_to(portion)
        if path.suffix == ".py":
            modules.append(".".join(inside.with_suffix("").parts).removesuffix(".__init__"))
        elif path.suffix != ".pyc":
            data.append((path, inside.parent))
for package in ("shrinklab", "numpy", "scipy", "pyopencl", "PySide6-Essentials", "pyqtgraph", "h5py", "matplotlib", "pandas"):
    data += copy_metadata(package)
data += collect_data_files("pyopencl", excludes=[".libs"]) + collect_data_files("pywt", subdir="data")

# PoCL's wheel puts the driver into pyopencl's folder, and the files that it compiles against into its own.
site = Path(find_spec("pyopencl").origin).parents[1]
data += [(site / name, name) for name in ("pyopencl/.libs", "pocl_binary_distribution/.libs") if (site / name).is_dir()]

backends = [f"matplotlib.backends.backend_{name}" for name in ("agg", "pdf", "svg")]
analysis = Analysis(
    [HERE / "launcher.py"],
    pathex=PORTIONS,
    datas=[(str(source), str(target)) for source, target in data],
    hiddenimports=[*modules, *backends, "openpyxl"],
    excludes=[
        "IPython", "dask", "distributed", "llvmlite", "mypy", "numba", "pytest", "readline", "requests",
        "rich", "sympy", "tkinter", "torch", "tornado",
    ],
    hooksconfig={"matplotlib": {"backends": "Agg"}},
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="shrinklab")
folder = Path(COLLECT(program, analysis.binaries, analysis.datas, name="shrinklab").name)

write_licences([source for _, source, _ in analysis.pure + analysis.binaries + analysis.datas], folder / "licences")
for extra in (ROOT / "LICENSE", HERE / "shrinklab.desktop", ROOT / "resources/shrinklab/resources/icons/shrinklab.svg"):
    (folder / extra.name).write_bytes(extra.read_bytes())
