"""`train`'s scores are honest."""

import numpy as np
import pandas as pd
import pytest

import nanlearn
from tests.samples import patients

X, Y = patients(rows=300)


@pytest.mark.parametrize("pipeline", ["auto", "ifbag", "mdlp,cfs,smote,c45", "bkl,tree"])
def test_shuffled_labels_score_at_chance(pipeline):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(400, 30))
    noise[rng.random(noise.shape) < 0.2] = np.nan
    result = nanlearn.train(noise, rng.permutation(400) % 2, pipeline, costs=False)
    for name in ("accuracy", "balanced_accuracy", "auc"):
        assert abs(result.scores[name] - 0.5) < 0.08
    assert result.scores["log_loss"] > result.baseline["log_loss"] - 0.01


@pytest.mark.parametrize("pipeline", ["auto", "smote,auto", "forest"])
def test_a_repeating_identifier_groups_the_folds_by_itself(pipeline, tmp_path):
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.normal(size=(100, 5)), columns=[*"abcde"])
    people = people.assign(patient_id=range(1000, 1100), ill=rng.integers(2, size=100))
    people.loc[people.index.repeat(4)].to_csv(tmp_path / "visits.csv", index=False)
    visits = nanlearn.read_table(tmp_path / "visits.csv")
    result = nanlearn.train(visits.drop(columns="ill"), visits["ill"], pipeline, costs=False)
    assert (result.groups, result.ignored_columns) == (100, ["patient_id"])
    assert result.scores["auc"] < 0.65


def test_the_score_foretells_that_of_a_new_cohort():
    result = nanlearn.train(X, Y, "logistic")
    later = nanlearn.score(result.model, *patients(rows=5000, seed=1))
    low, high = result.intervals["auc"]
    assert low < later.scores["auc"] < high
    assert later.positive == result.positive == "ill"
    assert sum(part["rows"] for part in result.by_completeness.values()) == 300


def test_the_column_that_decides_costs_most_to_lose():
    result = nanlearn.train(X.assign(telling=(Y == "ill") + X["visits"] / 100), Y, "c45")
    assert next(iter(result.column_costs)) == next(iter(result.importances)) == "telling"


def test_a_class_with_fewer_rows_than_folds_is_named():
    with pytest.warns(nanlearn.DataWarning, match="'rare'"):
        result = nanlearn.train(X, Y.mask(np.arange(300) < 2, "rare"), "c45", costs=False)
    assert result.class_counts["rare"] == 2


def test_giveaways_and_suspect_codes_are_reported():
    leaky = X.assign(
        treated=Y == "ill", pulse=np.where(np.arange(300) < 9, -999, 60 + np.arange(300) % 37)
    )
    with pytest.warns(nanlearn.DataWarning, match="'treated' predicts the label|-999 looks like"):
        result = nanlearn.train(leaky, Y, "nb", costs=False)
    plain = result.to_dict()
    assert [found["column"] for found in plain["giveaways"]] == ["treated"]
    assert [(code["value"], code["rows"]) for code in plain["suspect_codes"]] == [(-999, 9)]
    assert "--na" in str(result) and "known before the label" in result.to_html()
    assert not nanlearn.train(X, Y, "nb", costs=False).checks.findings
