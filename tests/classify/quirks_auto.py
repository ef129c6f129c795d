"""Settings and expected failures of AutoClassifier in the common tests."""

QUICK = {"AutoClassifier": {"n_folds": 2}}
EXPECTED_FAILURES = {
    "AutoClassifier": {
        "check_sample_weight_equivalence_on_dense_data": "repeated rows fall into other folds"
    }
}
