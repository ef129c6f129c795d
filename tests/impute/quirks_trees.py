"""Few trees keep the common tests quick."""

QUICK = {
    "ForestImputer": {"n_estimators": 4, "max_sweeps": 2},
    "ClustProImputer": {"n_estimators": 4, "max_sweeps": 2},
    "MixtureImputer": {"max_components": 2, "n_iter": 2},
    "AutoImputer": {"n_estimators": 8},
}
