QUICK = {"FuzzyPCASelector": {"C": 1, "gamma": (0.1, 1), "n_folds": 3}}
