"""The reading options on the command line."""

from dataclasses import fields

import typer
from typer.testing import CliRunner

from nanlearn.cli.reading import reading_options
from nanlearn.files.options import ReadOptions, flag
from nanlearn.files.read import read_table


def test_options_reach_the_command_as_one_argument():
    app, seen = typer.Typer(), []

    @app.command()
    @reading_options
    def command(path: str, reading: ReadOptions) -> None:
        seen.append((path, reading))

    CliRunner().invoke(app, ["a.csv", "--na", "-200", "--na", "x=0", "--no-header", "--pad-rows"])
    assert seen == [("a.csv", ReadOptions(na=["-200", "x=0"], header=False, pad_rows=True))]
    offered = {option for p in typer.main.get_command(app).params for option in p.opts}
    assert {flag(field.name) for field in fields(ReadOptions)} <= offered


def test_every_option_is_documented(pytestconfig):
    page = (pytestconfig.rootpath / "docs/files.md").read_text(encoding="utf-8")
    for field in fields(ReadOptions):
        assert flag(field.name) in page and field.name in read_table.__doc__
