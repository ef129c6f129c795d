import json
from pathlib import Path

import pytest

import nanlearn
from tests.analysis.cohort import cohort, hidden


@pytest.fixture
def table(run):
    hidden(cohort()[["x", "z", "g", "ill"]], "x").round(3).to_csv("cohort.csv", index=False)
    return nanlearn.read_table("cohort.csv")


def test_json_is_what_python_gives(run, table):
    printed = json.loads(
        run("analyze cohort.csv --formula 'ill ~ x * z + g' --draws 3 --json").stdout
    )
    result = nanlearn.analyze(table, "ill ~ x * z + g", draws=3, random_state=0)
    assert printed == json.loads(json.dumps(result.to_dict()))
    assert [term["term"] for term in printed["terms"]][-1] == "x:z"
    names = {"term", "estimate", "std_error", "ci_low", "ci_high", "p_value", "missing_information"}
    assert names <= printed["terms"][0].keys()


def test_the_terminal_has_ratios_and_the_page_a_forest_plot_and_methods(run, table):
    printed = run("analyze cohort.csv --formula 'ill ~ x + g' --draws 3 --html page.html").stdout
    assert "Odds ratio" in printed and "Complete rows only" in printed and "g[T.b]" in printed
    page = Path("page.html").read_text(encoding="utf-8")
    assert "<svg" in page or "<img" in page
    assert "3 imputations" in page and "(D1)" in page


def test_a_code_for_missing_stops_it_until_it_is_declared(run, refused, table):
    table.fillna(-999).to_csv("coded.csv", index=False)
    line = "--formula 'ill ~ x + g' --draws 2"
    refused(f"analyze coded.csv {line}", "-999", "--na")
    declared = run(f"analyze coded.csv {line} --na -999").stdout
    assert declared == run(f"analyze cohort.csv {line}").stdout
    assert "compared with g = a" in declared
    assert "-999" not in run(f"analyze coded.csv {line} --not-na -999").stderr
    with pytest.warns(nanlearn.DataWarning, match="x=-999"):
        nanlearn.analyze(table.fillna(-999), "ill ~ x")


def test_mistakes_name_their_cause(refused, table):
    refused("analyze cohort.csv --formula 'ill ~ xx' --html page.html", "cohort.csv", "'xx'")
    refused("analyze cohort.csv --formula 'ill ~ x *'", "does not parse")
    refused("analyze cohort.csv --formula 'ill ~ x' --family probit", "logistic")
    refused("analyze cohort.csv --formula 'ill ~ x + z' --drop z", "'z' was left out")
    refused("analyze cohort.csv --formula 'ill ~ x' --html cohort.csv", "would be lost")
