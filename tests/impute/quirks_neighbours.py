from nanlearn.select.fuzzy_pca.selector import FuzzyPCASelector

QUICK = {
    "BKLImputer": {"n_scouts": 2, "n_followers": 2, "n_iterations": 2},
    "FCMImputer": {"n_clusters": (2, 3), "fuzziness": 1.5},
    "FuzzySelectImputer": {
        "selector": FuzzyPCASelector(C=1, gamma=1, n_folds=2, random_state=0),
        "n_clusters": 3,
        "fuzziness": 1.5,
    },
    "SAICIImputer": {"n_steps": 20},
}
