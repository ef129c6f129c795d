QUICK = {"MultipleImputer": {"n_draws": 2, "n_sweeps": 2}}
