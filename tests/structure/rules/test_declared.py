import numpy as np
import pytest

import nanlearn
from nanlearn import DataWarning, InputError, Structure
from tests.structure.rules.tables import rules_of, survey


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("cigarettes: smoker=yes", ("yes",)),
        ("cigarettes : smoker == 'yes'", ("yes",)),
        ("albumin: centre=A, B,C", ("A", "B", "C")),
        ("cigarettes: smokes=1", (1.0,)),
        ("cigarettes: smokes > 0", ()),
    ],
)
def test_a_declared_gate_stands_in_place_of_a_discovered_rule(text, answers):
    frame = survey().assign(smokes=lambda frame: (frame["smoker"] == "yes") * 1.0)
    column = text.split(":")[0].strip()
    [rule] = [r for r in rules_of(frame, Structure(applies=text)).values() if r.column == column]
    assert (rule.kind, rule.declared, rule.answers) == ("applies", True, answers)


def test_names_may_hold_spaces_dots_and_marks():
    names = {"bmi": "B.M.I = index", "weight": "weight (kg)", "height": "height.m"}
    frame = survey().rename(columns=names | {"cigarettes": "Q2: how many", "smoker": "Q1: smoke?"})
    declared = Structure(
        derived="B.M.I = index = weight (kg) / height.m^2", applies="Q2: how many: Q1: smoke?=yes"
    )
    rules = rules_of(frame, declared)
    assert rules["derived", "B.M.I = index"].inputs == ("weight (kg)", "height.m")
    assert rules["derived", "B.M.I = index"].rounding == 0.1
    assert rules["applies", "Q2: how many"].gate == "Q1: smoke?"


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"applies": "cigarettes"}, "cannot read"),
        ({"applies": "cigarettes: smoker!=no"}, "cannot read"),
        ({"applies": "cigarettes: height>1.5"}, "only as a count above 0"),
        ({"applies": "cigarettes: smokr=yes"}, "Did you mean 'smoker'"),
        ({"applies": "cigarettes: smoker=Y"}, "never is. It is 'no', 'yes'"),
        ({"applies": "cigarettes: smoker=no"}, "rows at its other answers have a value"),
        ({"applies": "smoker: smoker=yes,no"}, "depend on itself"),
        ({"applies": ["cigarettes: smoker=yes"] * 2}, "given twice"),
        ({"derived": "bmi = weight / height"}, "differ by more than rounding"),
        ({"derived": "bmi = print(weight)"}, "is not arithmetic"),
        ({"derived": "bmi = 3"}, "from no column"),
        ({"derived": "bmi = centre * 2"}, "needs numbers"),
        ({"derived": ["bmi = weight/height**2", "weight = bmi*height**2"]}, "depend on itself"),
        ({"no_rule": "cigs"}, "--no-rule names no column"),
        ({"no_rule": 3}, "must be text"),
    ],
)
def test_a_declaration_that_cannot_be_right_is_refused(declared, message):
    with pytest.raises(InputError, match=message):
        rules_of(survey(), Structure(**declared))


def test_a_few_rows_that_break_a_declaration_are_counted():
    frame = survey()
    frame.loc[frame.index[frame["smoker"] == "no"][:3], "cigarettes"] = [0, 5, 9]
    with pytest.warns(DataWarning, match="but 2 of the"):
        rules_of(frame, Structure(applies="cigarettes: smoker=yes"))


def test_a_formula_that_was_carelessly_rounded_may_be_declared():
    frame = survey(12)[["weight", "height"]]
    frame["ratio"] = np.floor(frame["weight"] / frame["height"] * 20) / 20 + 0.001
    frame["height"] += 1e-5
    assert rules_of(frame, Structure(derived="ratio = weight / height"))[
        "derived", "ratio"
    ].declared


def test_rules_survive_a_model_file(tmp_path):
    declared = Structure(derived="bmi = weight / height**2")
    with pytest.warns(DataWarning):
        imputer = nanlearn.MeanModeImputer(structure=declared).fit(survey())
    nanlearn.save(imputer, tmp_path / "model")
    loaded = nanlearn.load(tmp_path / "model").structure_
    assert loaded == imputer.structure_
    [formula] = [rule.formula for rule in loaded.rules if rule.kind == "derived"]
    assert formula.evaluate({"weight": np.array([80.0]), "height": np.array([2.0])}) == 20
