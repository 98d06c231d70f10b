import os
from pathlib import Path

import pytest

from shrinklab.opencl import Device, discover

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def devices():
    """The preferred device, opened once in each launch layout."""
    return {layout: Device(discover()[0], layout) for layout in ("cpu", "gpu")}


@pytest.fixture(params=["cpu", "gpu"])
def device(request, devices):
    """Runs the test in both launch layouts."""
    with devices[request.param].scope():
        yield devices[request.param]


@pytest.fixture
def native_device(devices):
    """The preferred device in its own layout."""
    device = devices[discover()[0].kind]
    with device.scope():
        yield device


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    folder = os.environ.get("SHRINKLAB_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SHRINKLAB_DATA names no folder")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keeps settings, recovery files and verdicts on devices out of the user's own folders."""
    os.environ["SHRINKLAB_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def install_plugins(tmp_path_factory):
    """Installs modules, given as name=source, as a package's plugins, for child processes too."""
    from shrinklab.workspace import plugins

    site = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch:

        def install(**sources):
            info = site / "strangers-1.2.dist-info"
            info.mkdir()
            (info / "METADATA").write_text("Metadata-Version: 2.1\nName: strangers\nVersion: 1.2\n")
            points = "".join(f"{name} = plugin_{name}\n" for name in sources)
            (info / "entry_points.txt").write_text(f"[shrinklab.plugins]\n{points}")
            for name, source in sources.items():
                (site / f"plugin_{name}.py").write_text(source, "utf-8")
            patch.syspath_prepend(site)
            patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
            return plugins.reload()

        yield install
    plugins.reload()


@pytest.fixture
def toy(install_plugins):
    """Installs the model `toy`."""
    return install_plugins(toy=Path(__file__).with_name("toy_plugin.py").read_text("utf-8")).model("toy")
