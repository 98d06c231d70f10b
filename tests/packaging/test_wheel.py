import importlib.util
import os
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def build(target, source, folder):
    command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    return next(folder.iterdir())


def test_a_wheel_built_from_the_source_archive_works_outside_the_checkout(tmp_path):
    with tarfile.open(build("sdist", ROOT, tmp_path / "sdist")) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    [source] = (tmp_path / "source").iterdir()
    assert (source / "CITATION.cff").exists()
    site = tmp_path / "site"
    with zipfile.ZipFile(build("wheel", source, tmp_path / "wheel")) as wheel:
        wheel.extractall(site)
    assert list(site.glob("*.dist-info/licenses/LICENSE"))
    assert (site / "shrinklab/resources/manual/sessions.md").exists()
    # -S leaves out the editable install's path file, so only the wheel's copy can be imported.
    paths = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    command = [sys.executable, "-S", "-m", "shrinklab.cli", "run", "ista", "--json"]
    child = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": paths}, capture_output=True)
    assert b'"nmse_db"' in child.stdout, child.stderr


@pytest.mark.skipif(os.name != "posix", reason="Debian only")
def test_without_the_right_to_install_the_set_up_prints_the_one_command(monkeypatch, capsys):
    spec = importlib.util.spec_from_file_location("start", ROOT / "packaging/start.py")
    start = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(start)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(start.shutil, "which", lambda name: name != "sudo")
    monkeypatch.setattr(start, "missing_debian_packages", lambda: ["libegl1", "gcc"])
    start.install_system_libraries()
    assert "sudo apt-get install -y --no-install-recommends libegl1 gcc\n" in capsys.readouterr().err
