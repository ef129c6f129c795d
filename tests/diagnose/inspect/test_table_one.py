import json

import numpy as np
import pandas as pd
import pytest

import nanlearn
from nanlearn.diagnose.inspect.distributions import level_differences


@pytest.fixture(scope="module")
def ward():
    rng, rows = np.random.default_rng(0), 400
    ill = rng.random(rows) < 0.3
    frame = pd.DataFrame(
        {
            "age": rng.normal(60, 10, rows) + 5 * ill,
            "crp": rng.lognormal(2, 1, rows),
            "smoker": (rng.random(rows) < 0.2 + 0.3 * ill) * 1.0,
            "site": np.where(ill, rng.choice([*"abc"], rows), rng.choice([*"aabcd"], rows)),
            "seen": pd.to_datetime(rng.integers(18_000, 19_000, rows), unit="D"),
            "outcome": np.where(ill, "ill", "well"),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1)


@pytest.fixture(scope="module")
def found(ward):
    return nanlearn.inspect(ward, "outcome")


@pytest.mark.parametrize("label", [None, "ill", "well"])
def test_figures_are_pandas(ward, found, label):
    frame = found.table_one.to_frame()
    ours = frame[frame["class"].eq(label) if label else frame["class"].isna()].set_index("column")
    rows = ward[ward["outcome"] == label] if label else ward
    for name in ("age", "crp"):
        figures = ours.loc[name, ["n", "mean", "sd", "minimum", "q1", "median", "q3", "maximum"]]
        np.testing.assert_allclose(figures.astype(float), rows[name].describe())
    for name, cells in (("site", rows["site"]), ("smoker", rows["smoker"].astype("Int64"))):
        levels = ours.loc[name].query("count > 0").set_index("level")
        assert levels["count"].to_dict() == cells.value_counts().rename(str).to_dict()
        assert levels["share"].sum() == pytest.approx(1)
    assert ours.loc["seen", ["first", "last"]].tolist() == rows["seen"].agg(["min", "max"]).tolist()
    missing = ours["missing"].groupby("column").first().to_dict()
    assert missing == rows.drop(columns="outcome").isna().sum().to_dict()


def test_each_column_is_summarised_as_suits_its_shape(ward, found):
    assert found.table_one.summaries == ["mean", "median", "levels", "levels", "range"]
    page = found.to_html()
    assert f"{ward['age'].mean():.1f} ({ward['age'].std():.1f})" in page
    assert "{:.1f} [{:.1f}, {:.1f}]".format(*ward["crp"].quantile([0.5, 0.25, 0.75])) in page
    assert f"{ward['seen'].min():%F} to {ward['seen'].max():%F}" in page


def test_standardised_differences_follow_their_definitions(ward, found):
    smd = {c["column"]: c["smd"] for c in found.to_dict()["table_one"]["columns"]}
    ages = ward.groupby("outcome")["age"]
    assert smd["age"] == pytest.approx(np.ptp(ages.mean()) / np.sqrt(ages.var().mean()))
    for name in ("smoker", "site"):
        p, q = pd.crosstab(ward["outcome"], ward[name], normalize="index").to_numpy()[:, 1:]
        covariance = (np.diag(p + q) - np.outer(p, p) - np.outer(q, q)) / 2
        assert smd[name] ** 2 == pytest.approx((p - q) @ np.linalg.solve(covariance, p - q))


def test_classes_that_share_no_level_are_infinitely_apart_and_the_furthest_pair_counts():
    counts = np.array([[5, 0, 3, 3], [2, 2, 1, 1], [0, 7, 0, 0]])
    assert level_differences(counts, np.array([0, 2])).tolist() == [np.inf, 0]


def test_no_identifier_or_free_text_is_given(ward):
    rows = np.arange(len(ward))
    private = ward.assign(
        patient_id=rows + 7_654_000,
        note=[f"secret of the day {k}" for k in rows],
        doctor=np.where(rows % 2, "on call", [f"secret{k % 97}x" for k in rows]),
    )
    found = nanlearn.inspect(private, "outcome")
    table = found.table_one
    for shown in (json.dumps(table.to_dict()), table.to_frame().to_csv()):
        assert "secret" not in shown and "patient_id" not in shown
    assert table.column(5)["overall"]["levels"] == {"on call": 200, "(other levels)": 200}


def test_repeated_visits_are_owned_up_to(ward, found):
    visits = nanlearn.inspect(ward.assign(patient_id=np.arange(len(ward)) // 4))
    assert visits.table_one.strata == [(None, 400, 100)]
    assert "not of subjects" in visits.to_html()
    assert "not of subjects" not in found.to_html()


def test_empty_constant_and_infinite_cells():
    frame = pd.DataFrame({"empty": np.nan, "same": 3.0, "wild": [1, 2, 6, np.inf, np.nan, 7]})
    found = nanlearn.inspect(frame.assign(y=[*"aaaabc"]), "y")
    empty, same, wild = found.to_dict()["table_one"]["columns"]
    assert (empty["overall"]["n"], empty["overall"]["missing"]) == (0, 6)
    assert (same["overall"]["mean"], same["overall"]["sd"]) == (3, 0)
    assert [wild["by_class"]["a"][name] for name in ("n", "missing", "mean")] == [3, 0, 3]
    assert "nan" not in found.to_html().split("Table 1")[1].split("</table>")[0]


def test_a_wide_table_is_whole_in_the_frame():
    table = nanlearn.inspect(np.random.default_rng(0).normal(size=(8, 2100))).table_one
    assert (len(table.to_frame()), len(table.to_dict()["columns"])) == (2100, 2000)
