"""What `train` and `score` tell the owner of a study with a rare outcome in a few centres."""

import html
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

TRAIN = "train study.csv --target y -o m.nanlearn --pipeline logistic"


def study(intercept, rows=1200):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"marker": rng.normal(size=rows), "age": rng.integers(20, 90, rows)})
    frame["sex"] = rng.choice(["f", "m", None], rows)
    frame["centre"] = rng.choice(["Graz", "Leeds", "Oslo", "Turin"], rows)
    died = (rng.random(rows) < expit(intercept + frame["marker"])) & (frame["centre"] != "Graz")
    return frame.assign(y=np.where(died, "died", "lived"))


@pytest.fixture
def said(run):
    study(-3).to_csv("study.csv", index=False)
    return lambda line: " ".join(run(line).stdout.split())


def test_a_rare_outcome_is_offered_thresholds_and_keeps_the_chosen_one(run, said):
    assert "choose a cut-off with --threshold" in (text := said(TRAIN))
    assert "Threshold Flagged Sensitivity" in text
    assert "Flagged" not in said(f"{TRAIN} --threshold 0.05")
    assert "from a probability of 0.05" in said("score m.nanlearn study.csv")
    for option, threshold in (("", 0.05), ("--threshold 0.1", 0.1)):
        run(f"predict m.nanlearn study.csv -o out.csv {option}")
        out = pd.read_csv("out.csv")
        assert (out["prediction"] == "died").equals(out["p_died"] >= threshold)


@pytest.mark.parametrize(("intercept", "way"), [(-1.4, "low"), (-4.5, "high"), (-3, None)])
@pytest.mark.parametrize("group", ["none", "centre"])
def test_risks_that_run_low_or_high_are_called_so(run, said, intercept, way, group):
    run(f"{TRAIN} --group centre")
    (cohort := study(intercept)).to_csv("next.csv", index=False)
    text = said(f"score m.nanlearn next.csv --group {group}")
    assert [w for w in ("low", "high") if f"Risks run {w}" in text] == ([way] if way else [])
    assert f"{(cohort['y'] == 'died').mean():.1%} of rows" in text


def test_few_groups_are_each_scored_and_one_with_one_class_is_named(run, said):
    assert "Only one class occurs in 'Graz'" in said(f"{TRAIN} --group centre")
    groups = json.loads(run(f"{TRAIN} --group centre --json").stdout)["by_group"]
    assert list(groups) == ["Graz", "Leeds", "Oslo", "Turin"]
    assert groups["Graz"]["auc"] is None
    assert groups["Oslo"]["intervals"]["auc"][0] > 0.5


def test_two_groups_or_one_case_are_told_why_there_is_no_interval(said):
    study(-1).query("centre > 'M'").to_csv("study.csv", index=False)
    assert "No score has an interval: it takes 3 groups" in said(f"{TRAIN} --group centre")
    study(-1).assign(y=["died"] + ["lived"] * 1199).to_csv("study.csv", index=False)
    assert "fewer than 3 rows have the class 'died'" in said(TRAIN)


@pytest.mark.parametrize("ignore", ["", "--drop sex"])
def test_subgroups_agree_with_the_predictions(run, said, ignore):
    trained = json.loads(run(f"{TRAIN} {ignore} --by sex --json").stdout)["by"]
    scored = json.loads(run("score m.nanlearn study.csv --by sex --json").stdout)["by"]
    assert list(trained) == list(scored) == ["f", "m", "(missing)"]
    run("predict m.nanlearn study.csv -o out.csv")
    for sex, rows in pd.read_csv("out.csv").fillna({"sex": "(missing)"}).groupby("sex"):
        assert scored[sex]["rows"] == trained[sex]["rows"] == len(rows)
        expected = roc_auc_score(rows["y"] == "died", rows["p_died"])
        assert scored[sex]["auc"] == pytest.approx(expected)


def test_bad_subgroups_and_thresholds_are_refused(said, refused):
    refused(f"{TRAIN} --by y", "--by names the label")
    refused(f"{TRAIN} --by sexx", "Did you mean 'sex'")
    refused(f"{TRAIN} --threshold 5", "threshold")


def test_the_subjects_sentence_is_a_remark_and_without_its_option_a_method(said):
    sentence = "'centre' was given as the group, with 4 values in 1,200 rows"
    assert sentence in said(f"{TRAIN} --group centre --html page.html")
    page = html.unescape(Path("page.html").read_text(encoding="utf-8"))
    methods = page.split("For a methods section")[1]
    assert sentence in methods and "--" not in methods
    assert "penalised logistic regression" in methods and "LogisticClassifier" not in methods
