import base64
import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from shrinklab.sdk import Dataset, Metric, Origin
from shrinklab.workspace.figures import View, write_report
from shrinklab.workspace.figures.palette import color
from shrinklab.workspace.runs import Run, now
from shrinklab.workspace.session import Session
from shrinklab.workspace.sweeps import Sweep
from tests.workspace.figures.gallery import gallery

MARKUP = "<script>document.title='ran'</script><b>$x$</b>"


@pytest.fixture(scope="module")
def session():
    plots = gallery()
    run = Run(
        "missing-plugin", {"lam": 0.125, "seed": 0}, {"nmse_db": -26.81}, {}, {},
        id="a1", title=MARKUP, created=now(), status="finished", plots=(plots[0], plots[-1]),
        verdict="It worked.", remarks=("A remark.",), citations=("A paper (2024).",),
        versions={"numpy": "2.1.7"},
        inputs={"signals": Dataset(MARKUP, np.zeros((3, 2)), origin=Origin("/private/folder/x.csv"))},
        metric_info=(Metric("nmse_db", "NMSE", MARKUP, "dB"),),
    )  # fmt: skip
    session = Session()
    session.add(run)
    session.comment(run, "My comment")
    session.set_views(run, {"loss": View(hidden=("Training",)).to_json()})
    points = {index: replace(run, id=f"p{index}", plots=()) for index in range(2)}
    sweep = Sweep(
        id="s1", title="A sweep", created=now(), model=run.model, params=run.params,
        vary={"lam": [0.5, 1.5]}, axis_labels={"lam": "λ"}, points=points,
    )  # fmt: skip
    session.add(sweep)
    return session


@pytest.fixture(scope="module")
def report(session, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(session, path)
    return path


def test_the_report_holds_the_session_and_refers_to_nothing_outside(report):
    page = report.read_text("utf-8")
    for text in (
        "0.125",
        "26.8 dB",
        "It worked.",
        "A remark.",
        "My comment",
        "numpy 2.1.7",
        "A paper",
        "0.5, 1.5",
    ):
        assert text in page
    assert "/private/folder" not in page
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    figure = base64.b64decode(re.search(r'base64,([^"]*)', page)[1]).decode()
    assert "Validation" in figure
    assert ">Training<" not in figure


def test_a_cancelled_report_leaves_no_file(session, tmp_path):
    def cancel(fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_report(session, tmp_path / "report.html", cancel)
    assert not list(tmp_path.iterdir())


def test_a_browser_shows_the_figures_and_keeps_names_as_text(report, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("no chromium on PATH")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", f"--user-data-dir={tmp_path}"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    shot = tmp_path / "shot.png"
    command = [
        browser,
        *flags,
        "--window-size=1200,1400",
        f"--screenshot={shot}",
        "--dump-dom",
        report.as_uri(),
    ]
    page = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    assert "<title>Shrinklab report</title>" in page
    assert "1. &lt;script&gt;document.title='ran'&lt;/script&gt;&lt;b&gt;$x$&lt;/b&gt;</h2>" in page
    pixels = np.asarray(Image.open(shot).convert("RGB"), int)
    orange = np.abs(pixels - list(bytes.fromhex(color(1)[1:]))).max(axis=2) < 40
    assert orange.any(axis=0).sum() > 150
