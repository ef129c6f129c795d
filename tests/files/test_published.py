"""Public tables, against the readings recorded beside them."""

import json

import pytest

from nanlearn.errors import InputError
from nanlearn.files.options import ReadOptions
from nanlearn.files.read import read_file

PCOS = "PCOS_data_without_infertility.xlsx"
WILD = {
    "AirQualityUCI.csv": {"na": "-200"},
    PCOS: {"numeric": "II    beta-HCG(mIU/mL)"},
    "SLQ_H.XPT": {"na": ["SLD010H=99", "SLQ050=9", "SLQ060=9"]},
    "all_aml_train.gct": {"transpose": True},
    **{name: {} for name in ("chronic_kidney_disease.arff", "medical-train.arff", "hcc-data.txt")},
    **{name: {} for name in ("kidney_disease.csv", "processed.cleveland.data", "diagnosis.data")},
    **{name: {} for name in ("electric.sav", "nlsw88.dta")},
}


@pytest.mark.parametrize("name", WILD)
def test_a_file_as_it_was_published(data_dir, name):
    right = json.loads((data_dir / "wild/index.json").read_text())["files"][name]["reading"]
    table = read_file(data_dir / "wild" / name, ReadOptions(**WILD[name]), target=right["label"])
    frame, identifiers = table.frame, right.get("id_columns", [])
    assert frame.shape == (right["rows"], right["columns"])
    assert {n: k for n, k in frame.isna().sum().items() if k} == right["missing_by_column"]
    assert table.ignored == identifiers
    numeric = set(frame) if right["numeric"] == "all" else {n.strip() for n in right["numeric"]}
    numeric -= {*identifiers, *right.get("declared_nominal_though_numbers", [])}
    assert {n for n, kind in table.kinds.items() if kind == "numeric"} - {right["label"]} == numeric
    if right["label"]:
        counts = {str(c): n for c, n in frame[right["label"]].value_counts().items()}
        assert counts == {c.removesuffix(".0"): n for c, n in right["class_counts"].items()}


def test_a_mistyped_number_is_refused_with_its_place(data_dir):
    with pytest.raises(InputError, match=r"'1\.99\.' \(row \d+\).*--numeric 'II    beta"):
        read_file(data_dir / "wild" / PCOS)


@pytest.mark.parametrize("folder", ["papers", "dev"])
def test_no_measurement_is_taken_for_an_identifier_or_a_category(data_dir, folder):
    for right in json.loads((data_dir / folder / "index.json").read_text())["datasets"].values():
        table = read_file(data_dir / folder / right["file"], target="class")
        features = table.frame.drop(columns="class")
        assert features.shape == (right["rows"], right["columns"])
        assert features.isna().to_numpy().sum() == right["missing_cells"]
        others = {name for name in features if table.kinds[name] != "numeric"}
        assert others <= {*right["nominal"], *right.get("id_columns", [])}
        assert set(table.ignored) <= set(right.get("id_columns", []))
