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
