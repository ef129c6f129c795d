"""Settings that keep the ensembles quick in the common tests."""

QUICK = {
    "IFBagClassifier": {"n_estimators": 5, "selector": "cfs"},
    "PatternEnsembleClassifier": {"max_members": 4},
    "ImputationBaggingClassifier": {"n_estimators": 3},
    "ClustProClassifier": {"estimator": "nb"},
}
