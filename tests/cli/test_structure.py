import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import nanlearn
from tests.structure.studies import visits, words

FRAME, PATIENT, Y = visits()
NAMES, TOWNS = words(60), words(6, seed=1)


def unpacked(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(archive.read(name) for name in archive.namelist())


@pytest.fixture
def study(run):
    frame = FRAME.assign(
        who=NAMES[PATIENT],
        email=[f"{name}@example.org" for name in NAMES[PATIENT]],
        town=TOWNS[PATIENT % 6],
        visit=np.arange(240) % 4,
        y=Y,
    )
    frame.loc[[2, 9], ["email", "pulse"]] = np.nan
    frame.to_csv("study.csv", index=False)
    return frame


@pytest.mark.parametrize(
    "line",
    [
        "train study.csv --target y --drop town --pipeline logistic -o m",
        "train study.csv --target y --group town --pipeline mean,c45 -o m",
        "impute study.csv --target y --drop town --group who --method mean -o out.csv --save m",
    ],
)
def test_a_model_file_holds_no_identifier_and_no_level_that_it_does_not_use(run, study, line):
    run(line)
    saved = unpacked("m")
    assert b'"sex"' in saved
    assert not [word for word in [*NAMES, *TOWNS] if word.encode() in saved]


def test_a_model_saved_from_python_holds_no_identifier(study):
    features = study.drop(columns="y")
    for model in (nanlearn.NaiveBayesClassifier(), nanlearn.CFSSelector()):
        nanlearn.save(model.fit(features, Y), "m")
        assert not [word for word in NAMES if word.encode() in unpacked("m")]


def test_impute_fills_nobodys_address(run, study):
    run("impute study.csv --target y --method mean -o out.csv")
    assert pd.read_csv("out.csv").isna().sum()[["email", "pulse"]].tolist() == [2, 0]


def test_commands_say_what_they_found_and_take_declarations(run, study):
    study.drop(columns="email").to_csv("study.csv", index=False)
    trained = run("train study.csv --target y --pipeline nb -o m --json")
    assert trained.stderr.count("'who' repeats") == 1
    assert json.loads(trained.stdout)["group"] == "who"
    assert json.loads(run("score m study.csv --json").stdout)["groups"] == 60
    assert json.loads(run("score m study.csv --group none --json").stdout)["group"] is None
    found = json.loads(run("inspect study.csv --target y --json").stdout)
    rule, *others = found["structure"]["rules"]
    assert {other["kind"] for other in others} == {"constant"}
    assert found["structure"] == {"group": "who", "time": "visit", "rules": [rule, *others]}
    assert rule == {"kind": "subject", "column": "who", "text": rule["text"]}
    assert rule["text"] in found["findings"]
    told = json.loads(run("inspect study.csv --group town --time none --json").stdout)["structure"]
    assert (told["group"], told["time"]) == ("town", None)


def test_reading_options_overrule_discovery(run, study):
    FRAME.assign(store_id=PATIENT % 30, till=PATIENT % 4, y=Y).to_csv("s.csv", index=False)
    for options, group in (("", "store_id"), ("--numeric store_id --id till", "till")):
        found = json.loads(run(f"inspect s.csv {options} --json").stdout)
        assert found["structure"]["group"] == group
        assert [c["name"] for c in found["columns"] if c["ignored"]] == [group]
