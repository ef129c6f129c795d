"""Every example in the manual runs, every link leads somewhere, and the reference is current."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from docs.make_reference import PAGE, generated, reference
from nanlearn.cli.main import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    """Python blocks and the `nanlearn` lines of shell blocks run in order, in one folder."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    names = {"__name__": "example"}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M):
        assert language in ("python", "sh", "text")
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "sh":
            for line in re.findall(r"^nanlearn (.*)", code.replace("\\\n", ""), re.M):
                result = CliRunner().invoke(
                    app, shlex.split(line, comments=True), catch_exceptions=False
                )
                assert result.exit_code == 0, f"{line}\n{result.stderr}"


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text("utf-8")


def test_the_reference_is_current():
    # Help is wrapped, and its placeholders spelt, a little differently by each release of Typer.
    def words(text):
        return set(re.findall(r"--[a-z-]+|\w+(?==)|^### .*", text, re.M))

    current, written = reference(), PAGE.read_text("utf-8")
    assert words(current) == words(written), "run: make reference"
    assert current.partition("## Functions")[2] == written.partition("## Functions")[2]


def test_the_type_stubs_are_current():
    stubs = {path: text for path, text in generated().items() if path.suffix == ".pyi"}
    assert {path: path.read_text("utf-8") for path in stubs} == stubs, "run: make reference"
