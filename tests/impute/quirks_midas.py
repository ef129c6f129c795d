QUICK = {"MIDASImputer": {"layers": (8,), "epochs": 2, "n_passes": 2}}
