import subprocess
from dataclasses import replace

import pytest

from shrinklab import api
from shrinklab.opencl import discover
from shrinklab.workspace import devices


@pytest.fixture
def two_devices(monkeypatch):
    found = (
        replace(discover()[0], index=0, name="Fast Card", kind="gpu"),
        replace(discover()[0], index=1, name="Processor", kind="cpu"),
    )
    failures = {}
    monkeypatch.setattr(devices, "discover", lambda: found)
    monkeypatch.setattr(devices, "failure", lambda info: failures.get(info.name))
    return failures


def test_a_gpu_is_preferred_unless_the_model_or_the_user_wants_otherwise(two_devices):
    assert devices.choose().info.name == "Fast Card"
    assert devices.choose(prefers_cpu=True).info.name == "Processor"
    assert [devices.choose(text).info.index for text in ("1", "cpu", "card", "GPU")] == [1, 1, 0, 0]
    with pytest.raises(api.InputError, match=r"No device matches 'tpu'.*Fast Card"):
        devices.choose("tpu")


def test_a_device_that_fails_its_test_gives_way_to_the_next(two_devices):
    two_devices["Fast Card"] = "its driver crashed."
    assert devices.choose().info.name == "Processor"
    two_devices["Processor"] = "no linker."
    with pytest.raises(api.InputError, match=r"driver crashed.*no linker"):
        devices.choose()


def test_a_pass_is_remembered_between_launches(monkeypatch):
    assert devices.failure(discover()[0]) is None
    devices._failure.cache_clear()
    monkeypatch.setattr(subprocess, "run", None)
    assert devices.failure(discover()[0]) is None


def test_a_failing_child_is_a_verdict_not_a_crash():
    assert "IndexError" in devices.failure(replace(discover()[0], index=99, name="Gone"))


def test_with_no_device_running_names_the_driver_and_sessions_still_export(toy, monkeypatch, tmp_path):
    api.save(tmp_path / "work.h5", api.run("toy"))
    monkeypatch.setattr(devices, "discover", tuple)
    with pytest.raises(api.InputError, match=r"No OpenCL device was found.*(PoCL|driver)"):
        api.run("toy")
    assert len(api.export(api.open(tmp_path / "work.h5").runs[0], tmp_path, "csv")) == 3
