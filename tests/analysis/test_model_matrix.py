import numpy as np
import pytest
from formulaic import model_matrix

from nanlearn import InputError
from tests.analysis.cohort import cohort, hidden, model_of


@pytest.mark.parametrize(
    "terms",
    [
        "x * z * g",
        "0 + g + x:g",
        "g:C(ill) + x",
        "bs(x, df=5):g + poly(z, 3)",
        "poly(x, 2):bs(z, df=4)",
        "center(x) * scale(z) + np.log(years) + I(x ** 2) + {z / years}",
        "C(g, contr.treatment('b')) * C(site, contr.sum()) + C(ill, Treatment(reference=1))",
        "I(x > 0) + I(g == 'a'):z",
        "bs(x, knots=[-0.5, 0.5], degree=1) + `body mass` + log(`body mass`) + ph.ecog",
    ],
)
def test_columns_and_names_are_formulaics(terms):
    table = cohort().assign(**{"body mass": lambda t: t.years + 20, "ph.ecog": lambda t: t.falls})
    model, expected = model_of(table, f"y ~ {terms}"), model_matrix(terms, table)
    assert model.matrix.names == list(expected.columns)
    np.testing.assert_allclose(
        model.design(model.study.observed), expected.astype(float), atol=1e-12
    )


def test_a_natural_spline_leaves_room_for_the_intercept_and_r_spellings_work():
    table = cohort()
    model = model_of(table, "y ~ ns(x, df=3) + factor(ill) + I((z + 1)^2 + 1)")
    expected = model_matrix("cr(x, df=3, constraints='center') + C(ill) + I((z+1)**2+1)", table)
    np.testing.assert_allclose(model.design(model.study.observed), expected)


def test_knots_centres_and_levels_are_the_observed_cells_in_every_draw():
    table = hidden(cohort(), "x")
    terms = "bs(x, df=5, extrapolation='extend') + center(x):g"
    model = model_of(table, "y ~ bs(x, df=5) + center(x):g")
    learnt = model_matrix(terms, table.dropna()).model_spec
    draw = table.fillna(9.0)[table.g != "a"]
    values = np.nan_to_num(model.study.observed, nan=9.0)[table.g != "a"]
    np.testing.assert_allclose(model.design(values), learnt.get_model_matrix(draw))


def test_a_declared_order_of_levels_holds_and_unused_levels_get_no_column():
    table = cohort()
    table["g"] = table.g.astype("category").cat.set_categories(["none", "c", "a", "b"])
    assert model_of(table, "y ~ g").matrix.names == ["Intercept", "g[T.a]", "g[T.b]"]


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ yeers", "names no column: 'yeers'. Did you mean 'years'"),
        ("y ~ log(yeers)", "names no column: 'yeers'"),
        ("y ~ x +", "does not parse"),
        ("y ~ (x", "does not parse"),
        ("y ~ log(x,,)", "does not parse"),
        ("x + z", "needs an outcome"),
        ("y + z ~ x", "one outcome"),
        ("y ~ x + x^2", r"write I\(x\*\*2\)"),
        ("y ~ x + (1 | site)", "no random effects"),
        ("y ~ .", "no dot"),
        ("y ~ 2:x", "bare 2"),
        ("y ~ 0", "no term"),
        ("Surv(weeks, died) ~ 1", "no term"),
        ("Surv(weeks) ~ x", "Write Surv"),
        ("y ~ x + y", "both sides"),
        ("y ~ I(3)", "names no column"),
        ("y ~ C(g, z)", "plain column"),
        ("y ~ C(x > 0)", "plain column"),
        ("y ~ x + strata(g)", "belongs to a Cox model"),
        ("falls ~ x:offset(years)", "stand alone"),
        ("y ~ log(x)", r"log\(x\) is undefined in \d+ rows"),
        ("y ~ log(g)", "cannot be worked out"),
        ("y ~ I(g)", "gives no numbers"),
        ("y ~ I(g == 'A')", "'g' has no level 'A'"),
        ("Surv(weeks, g == 'dead') ~ x", "'g' has no level 'dead'"),
        ("y ~ I(g > 'a')", "alphabetical order"),
        ("y ~ cr(x)", "cannot be worked out"),
        ("y ~ log(x, z)", "cannot be worked out"),
        ("y ~ poly(x, 1000000)", "at most 50"),
        ("y ~ C(g, Treatment('d'))", "cannot be built"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, words):
    with pytest.raises(InputError, match=words):
        model_of(cohort(), formula)


@pytest.mark.parametrize(
    "term",
    [
        "open('made', 'w')",
        "np.save('made', x)",
        "I(x.to_csv('made'))",
        "{[x for x in z]}",
        "I(x[0])",
        "I(lambda: x)",
        "np.log(x, out=z)",
        "center(x, _state=z)",
    ],
)
def test_a_formula_is_not_run_as_code(term, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="cannot hold"):
        model_of(cohort(), f"y ~ x + {term}")
    assert not list(tmp_path.iterdir())


def test_formulaic_is_given_nothing_to_evaluate(monkeypatch):
    def refuse(*_, **__):
        raise AssertionError("evaluated")

    monkeypatch.setattr("formulaic.materializers.base.stateful_eval", refuse)
    assert len(model_of(cohort(), "y ~ bs(x, df=4) * C(g) + log(years)").matrix.names) == 16
