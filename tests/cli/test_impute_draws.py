"""`impute --draws`: the options for each column, and the report on the chains."""

import json
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.studies import STUDIES

FIT = "impute study.csv --target stay --draws 3 -o out.csv"


@pytest.fixture
def table(run):
    table = STUDIES["block"].table(0).round(2)
    table.to_csv("study.csv", index=False)
    return table


def test_the_report_shows_the_chains_and_states_the_methods(run, table):
    chains = json.loads(run(f"{FIT} --json --html page.html").stdout)["chains"]
    assert (chains["sweeps"], chains["unsettled"]) == (10, [])
    assert [column["block"] for column in chains["columns"]] == [["hct"], ["hb"]]
    page = Path("page.html").read_text(encoding="utf-8")
    assert "hb and hct by predictive mean matching with 5 donors" in page
    assert "agreed after 10 sweeps" in page
    assert "trace of the SD of hct" in page


def test_options_set_a_columns_method_predictors_and_shift(run, table):
    options = "--draw-by hb=cart --predictors hb:age,stay --delta hct=1000 --json"
    hb, hct = json.loads(run(f"{FIT} {options}").stdout)["chains"]["columns"]
    assert (hb["method"], hb["predictors"], hct["method"]) == (
        "cart",
        ["age", "the outcome"],
        "pmm",
    )
    drawn = pd.read_csv("out.csv").query("`.imp` == 1")
    assert (drawn.hct > 1000).tolist() == table.hct.isna().tolist()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FIT} --delta hb", "a column and a shift"),
        (f"{FIT} --draw-by hb", "a column and a method"),
        (f"{FIT} --predictors hb", "a list"),
        (f"{FIT} --draw-by hb=norm --method multiple:method=cart", "not both"),
        ("impute study.csv --target stay -o out.csv --delta hb=1", "--draws too"),
    ],
)
def test_a_bad_option_is_refused(run, table, line, message):
    assert message in run(line, status=2).stderr
