"""Every example in the README and the manual runs, each page in an empty folder of its own."""

import io
import re
import shlex
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import cheeger

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if BLOCK.search(page.read_text())
]


def commands(script):
    """Yield the words of each ``cheeger`` line, and the files of its ``<`` and ``>``."""
    for line in script.replace("\\\n", " ").splitlines():
        words, files = shlex.split(line, comments=True), {}
        while words[-2:-1] in (["<"], [">"]):
            files[words[-2]], words = words[-1], words[:-2]
        if words[:1] == ["cheeger"]:
            yield words[1:], files


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            continue
        for words, files in commands(code):
            given = Path(files["<"]).read_bytes() if "<" in files else b""
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given)))
            run = cli(*words)
            assert run.status == 0, run.err
            if ">" in files:
                Path(files[">"]).write_text(run.out)
    plt.close("all")


def test_the_reference_covers_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text()
    assert [
        name for name in cheeger.__all__ if not re.search(rf"::: .*\.{name}\n", reference)
    ] == []
