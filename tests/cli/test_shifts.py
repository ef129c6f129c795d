"""`predict` and `score` on files that have changed since training."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nanlearn
from tests.shift.cohorts import clinic

NEW = clinic(200, seed=1)[0].assign(y=clinic(200, seed=1)[1])
MMOL = NEW.assign(glucose=NEW.glucose / 18)


@pytest.fixture(autouse=True)
def trained(run):
    frame, labels = clinic(300)
    frame.assign(y=labels).to_csv("clinic.csv", index=False)
    run("train clinic.csv --target y -o m --pipeline logistic")
    MMOL.to_csv("mmol.csv", index=False)


def test_nothing_is_written_anywhere(run, refused):
    refused("predict m mmol.csv -o out.csv", "'glucose'", "other units", "--unmeasured glucose")
    piped = run("predict m - -o -", status=2, stdin=Path("mmol.csv").read_bytes())
    assert (piped.stdout, "--accept-shift" in piped.stderr) == ("", True)
    Path("parts").mkdir()
    for at in range(0, 60, 10):  # Each is too short to be judged alone.
        MMOL[at : at + 10].to_parquet(f"parts/{at}.parquet")
    refused("predict m parts -o out", "'glucose'")


def test_the_remedies_work(run, refused):
    accepted = run("predict m mmol.csv -o out.csv --accept-shift --json")
    assert json.loads(accepted.stdout)["shifts"][0]["kind"] == "units"
    assert pd.read_csv("out.csv").caution.notna().all()
    NEW.drop(columns="glucose").to_csv("absent.csv", index=False)
    for file in ("absent.csv", "mmol.csv"):
        run(f"predict m {file} -o out.csv --unmeasured glucose --explain")
        out = pd.read_csv("out.csv")
        assert out.p_high.mean() == pytest.approx((clinic(300)[1] == "high").mean(), abs=0.03)
        assert out.caution.isna().all()
    NEW.assign(glucose=NEW.glucose.mask(NEW.age < 35, -999)).to_csv("code.csv", index=False)
    refused("predict m code.csv -o x.csv", "--na glucose=-999")
    run("predict m code.csv -o out.csv --na glucose=-999")
    refused("predict m code.csv -o x.csv --unmeasured glucos", "Did you mean 'glucose'")


def test_unmeasured_does_not_hide_believable_values_in_other_units(refused):
    NEW.assign(glucose=NEW.glucose * 2.2).to_csv("double.csv", index=False)
    refused("predict m double.csv -o out.csv --unmeasured glucose", "delete the column")


def test_score_reports_and_does_not_stop(run):
    assert "other units" in " ".join(run("score m mmol.csv --html page.html").stdout.split())
    assert "other units" in Path("page.html").read_text(encoding="utf-8")
    (shift,) = json.loads(run("score m mmol.csv --json").stdout)["shifts"]
    assert (shift["column"], shift["misleads"]) == ("glucose", True)
    averaged = json.loads(run("score m mmol.csv --json --unmeasured glucose").stdout)
    assert (averaged["shifts"], averaged["unmeasured"]) == ([], ["glucose"])


def test_every_written_column_has_its_own_name(run):
    NEW.assign(prediction=1, caution="x", ward=np.where(NEW.index, NEW.ward, "north")).to_csv(
        "named.csv", index=False
    )
    header, first, *_ = run("predict m named.csv -o - --explain").stdout.splitlines()
    assert header.endswith(
        "prediction_input,caution_input,prediction,p_high,p_low,"
        "range_low,range_high,could_flip,measure_next,caution"
    )
    assert first.endswith(",ward,Unseen level in 'ward'.")


def test_a_model_without_a_profile_predicts_unchecked(run, refused):
    model = nanlearn.load("m")
    model.profile_ = None
    nanlearn.save(model, "old")
    run("predict old mmol.csv -o out.csv")
    refused("predict old mmol.csv -o x.csv --unmeasured glucose", "Train it again")
