"""The manual's `python` and `sh` blocks run as written, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from shrinklab.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {
    str(page.relative_to(ROOT)): page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}


def examples(page):
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [
        (kind, text)
        for kind, text in blocks
        if "from shrinklab import api" in text or text.startswith("shrinklab ")
    ]


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if examples(page)])
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, text in examples(PAGES[name]):
        if kind == "python":
            exec(text, names)
            continue
        for line in text.replace("\\\n", " ").splitlines():
            assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("name", PAGES)
def test_the_links_lead_somewhere(name):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[name].read_text("utf-8"))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []
