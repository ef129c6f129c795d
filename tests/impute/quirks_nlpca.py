QUICK = {"NLPCAImputer": {"n_components": 2, "max_iter": 10}}
